"""`bench franka`: warped plans and stops through the Franka protocol, as franka-sim's server sees them."""

import itertools
import json
import os
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.demos.task import Tasks, find_demo, read_tasks
from play_core.errors import Halted, MotionRefused, MotionStopped, PlayError
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, make_pose, position_of
from play_core.motion.arm import GatedArm
from play_core.motion.chunk import Chunk
from play_core.motion.drive import JointBlock
from play_core.motion.rates import PERIOD_S
from play_core.perception.anchors import Anchor, DemoMatch, Thing
from play_core.sensing import Observation, View
from play_core.warping.policy import WarpPolicy
from play_nodes.terminal import Meter
from play_nodes.terminal import meter as shown_meter
from play_rigs.demonstrator import scripted_tasks
from play_rigs.franka.bounds import TICK_S
from play_rigs.franka.link import FrankaLink
from play_rigs.franka.sim.launcher import FrankaSim
from play_rigs.hardware.drive import HardwareDrive
from play_rigs.hardware.latch import Latch
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import FrankaRigFile, SimulatedRigFile, load_rig
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

_PLANS, _QUICK_PLANS = 100, 4
_STOPS, _QUICK_STOPS = 50, 5
_SIMULATORS = 2
# The robot gives up at 20, which a machine with no real-time kernel would reach now and then.
_MAY_LOSE = 10
# The rig's defaults, unless a test changes them.
_SUPERVISION: dict[str, Any] = {}
_SHIFT_M, _TURN_RAD = 0.08, 0.7
_DRAWS = 20
_CRUISE_RAD_S = 1.0
_SUMS = ("limit_violations", "discontinuities", "ticks", "lost_packets", "clock_waits")
_PEAKS = ("peak_speed_share", "peak_acceleration_share", "peak_jerk_share")


@dataclass(frozen=True)
class _Station:
    sim: FrankaSim
    link: FrankaLink
    drive: HardwareDrive
    latch: Latch
    arm: GatedArm


class _Displacing:
    """In place of perception: says that the surroundings of each waypoint have slid and turned at random."""

    def __init__(self, tasks: Tasks, rng: np.random.Generator) -> None:
        self._tasks, self._rng = tasks, rng

    def locate(
        self, task: str, demos: Sequence[str], scene: Observation, covered: Array | None = None
    ) -> list[DemoMatch]:
        return [
            DemoMatch(
                name, tuple(map(self._anchor, position_of(find_demo(self._tasks, task, name).waypoint_poses)))
            )
            for name in demos
        ]

    def read_facts(self, scene: Observation) -> dict[Any, Any]:
        return {}

    def find_things(self, scene: Observation) -> dict[str, Thing]:
        return {}

    def _anchor(self, waypoint_m: Array) -> Anchor:
        shift_m = np.array([*self._rng.uniform(-_SHIFT_M, _SHIFT_M, 2), 0])
        turn = Rotation.from_euler("z", self._rng.uniform(-_TURN_RAD, _TURN_RAD))
        return Anchor((make_pose(waypoint_m + shift_m, turn) @ make_pose(-waypoint_m))[None])


def measure(seed: int, quick: bool) -> dict[str, Any]:
    plans, stops = (_QUICK_PLANS, _QUICK_STOPS) if quick else (_PLANS, _STOPS)
    household = load_rig("mujoco")
    assert isinstance(household, SimulatedRigFile)
    with (
        shown_meter(plans + stops) as meter,
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, ROBOT_PLAY_STATE=folder),
    ):
        meter.status("recording scripted demos")
        stage = load_scene(household.scene), load_robot(household.robot), household.safety
        tasks = read_tasks(scripted_tasks(*stage, demos_per_task=3) if quick else scripted_tasks(*stage))
        meter.status("warped plans")
        figures = _play_plans(Path(folder), household, tasks, seed, plans, meter)
        meter.status("stops")
        with _station(Path(folder), household) as station:
            rng, delays_s, records = np.random.default_rng(seed), [], []
            for done in range(stops):
                delay_s, record = _time_a_stop(station, rng)
                delays_s.append(delay_s)
                records.append(record)
                meter.count(plans + done + 1)
    return figures | {
        "stops": stops,
        "stop_worst_s": max(delays_s),
        "stop_median_s": float(np.median(delays_s)),
        "stop_limit_violations": sum(record["limit_violations"] for record in records),
        "stop_discontinuities": sum(record["discontinuities"] for record in records),
    }


@contextmanager
def _station(folder: Path, household: SimulatedRigFile) -> Iterator[_Station]:
    """An enabled FR3 with a real rig's defaults, but at the speeds of config/safety.yaml."""
    robot = load_robot("fr3")
    kinematics, safety = UrdfKinematics(robot), household.safety
    with FrankaSim(robot.home_rad, may_lose=_MAY_LOSE) as sim:
        file = folder / f"{sim.address}.yaml"
        cameras = {"unused": {"driver": "realsense", "serial": "1"}}
        content = {"kind": "franka", "arm": sim.arm, "cameras": cameras, "supervision": _SUPERVISION}
        file.write_text(json.dumps(content))
        rig = load_rig(file)
        assert isinstance(rig, FrankaRigFile)
        latch = Latch(rig.arm_name, "bench")
        latch.enable()
        with (
            FrankaLink(rig.arm, robot, rig.supervision.watchdog_s) as link,
            closing(HardwareDrive(link, latch, kinematics, safety, rig.supervision)) as drive,
        ):
            yield _Station(sim, link, drive, latch, GatedArm(drive, kinematics, safety))


def _play_plans(
    folder: Path, household: SimulatedRigFile, tasks: Tasks, seed: int, plans: int, meter: Meter
) -> dict[str, Any]:
    ending, done = threading.Event(), itertools.count(1)
    outcomes: list[str] = []
    records: list[dict[str, Any]] = []

    def work(numbers: range) -> float:
        ticks_s = []
        with _station(folder, household) as station:
            for number in numbers:
                if ending.is_set():
                    break
                outcomes.extend(
                    _play_one(station, tasks, np.random.default_rng([seed, number]), ending, meter)
                )
                records.append(station.sim.record())
                ticks_s.append(station.link.facts().mean_tick_s or 0.0)
                meter.count(next(done))
        return float(np.mean(ticks_s or 0.0))

    with ThreadPoolExecutor(_SIMULATORS) as pool:
        try:
            ticks_s = list(pool.map(work, [range(first, plans, _SIMULATORS) for first in range(_SIMULATORS)]))
        finally:
            ending.set()
    counts = Counter(outcomes)
    return {
        "plans": counts["completed"] + counts["stopped"],
        "plans_completed": counts["completed"],
        "refused_by_gate": counts["gate"],
        "refused_by_driver": counts["driver"],
        "robot_errors": sum(len(record["errors"]) for record in records),
        **{name: sum(record[name] for record in records) for name in _SUMS},
        **{name: max(record[name] for record in records) for name in _PEAKS},
        "real_time_factor": sum(record["ticks"] * TICK_S for record in records)
        / sum(record["wall_s"] for record in records),
        "mean_tick_s": float(np.mean(ticks_s)),
    }


def _play_one(
    station: _Station, tasks: Tasks, rng: np.random.Generator, ending: threading.Event, meter: Meter
) -> list[str]:
    """Draw plans until one runs, and park after it. Gives what became of each."""
    arm, outcomes = station.arm, []
    for _ in range(_DRAWS):
        arm.set_scene(_bare_table())
        chunk = _warped(tasks, rng, arm.state().base_from_tcp)
        try:
            arm.check(chunk)
        except MotionRefused:
            outcomes.append("gate")
            continue
        try:
            arm.execute(chunk, ending.is_set)
            outcomes.append("completed")
        except (MotionRefused, MotionStopped) as error:
            outcomes.append("driver" if isinstance(error, MotionRefused) else "stopped")
            meter.say(str(error))
        arm.set_scene(_bare_table())
        arm.park(ending.is_set)
        if outcomes[-1] != "driver":
            return outcomes
    raise PlayError(f"{_DRAWS} warped plans in a row were refused")


def _warped(tasks: Tasks, rng: np.random.Generator, start: Array) -> Chunk:
    task = sorted(tasks)[rng.integers(len(tasks))]
    demo = sorted(tasks[task].demos)[rng.integers(len(tasks[task].demos))]
    policy = WarpPolicy(tasks, _Displacing(tasks, rng), "regions")
    return policy.propose(task, [demo], Observation({}), start).options[0].chunk


def _bare_table() -> Observation:
    """All that the simulator has, from 2 m above."""
    matrix = np.array([[400.0, 0, 159.5], [0, 400, 159.5], [0, 0, 1]])
    camera = Camera(320, 320, matrix, make_pose([0.4, 0, 2], Rotation.from_euler("x", np.pi)))
    view = View(camera, np.zeros((320, 320, 3), np.uint8), np.full((320, 320), 2, np.float32))
    return Observation({"above": view}, time.time())


def _time_a_stop(station: _Station, rng: np.random.Generator) -> tuple[float, dict[str, Any]]:
    """From a halt in the latch's file, as `stop` writes it, to the first slower target at the server.

    The first joint turns at a steady speed, so that any slowing is the stop's.
    """
    start_rad = station.link.read().target_rad
    speeds_rad_s = np.minimum(np.r_[0:100, 100:-1:-1] / 25, 1) * _CRUISE_RAD_S
    path_rad = np.tile(start_rad, (len(speeds_rad_s), 1))
    path_rad[:, 0] += np.copysign(speeds_rad_s.cumsum() * PERIOD_S, -start_rad[0])
    station.latch.enable()
    station.drive.follow(JointBlock(PERIOD_S, path_rad[1:31], np.zeros_like(path_rad[1:31]), path_rad))
    asked_s: list[float] = []

    def stop() -> None:
        asked_s.append(time.monotonic())
        Latch(station.latch.arm).halt("the benchmark stopped it")

    timer = threading.Timer(rng.uniform(0.02, 0.1), stop)
    timer.start()
    with suppress(Halted):
        station.drive.follow(JointBlock(PERIOD_S, path_rad[31:], np.zeros_like(path_rad[31:])))
    timer.join()
    record = station.sim.record(with_targets=True)
    motion = record["motions"][-1]
    speeds_rad_s = np.abs(np.diff(np.array(motion["targets_rad"])[:, 0])) / TICK_S
    times_s = np.array(motion["times_s"][1:])
    is_braking = (times_s > asked_s[0]) & (speeds_rad_s < 0.99 * _CRUISE_RAD_S)
    if not is_braking.any():
        raise PlayError(
            "the arm had finished its path before it was told to stop; measure on a quieter machine"
        )
    return float(times_s[is_braking.argmax()] - asked_s[0]), record

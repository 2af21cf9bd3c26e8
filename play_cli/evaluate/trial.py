"""One refereed trial of a checkpoint in a simulator, as a worker runs it."""

import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from play_core.errors import SimulationUnstable
from play_core.geometry.poses import Array, position_of
from play_core.motion.arm import GatedArm
from play_core.motion.chunk import Chunk
from play_core.play.performance import Performance
from play_core.policy import LEARNED, Proposal
from play_core.sensing import ArmState
from play_core.settings import Settings
from play_learn.policy.acting import LearnedPolicy
from play_learn.policy.checkpoint import load_policy
from play_learn.policy.lessons import perceiver_of
from play_rigs.demonstrator.performance import set_stage
from play_rigs.gazebo.rig import GazeboRig
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.pushing import Pusher, random_push
from play_rigs.referee import Referee
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.robot import load_robot
from play_rigs.scene import Scene, ScriptedTask, load_scene
from play_rigs.simulated import SimulatedRig
from play_rigs.streams import Streams

_SETTLING_S = 0.3


@dataclass(frozen=True)
class Examination:
    checkpoint: Path
    tasks: Path
    rig: SimulatedRigFile
    settings: Settings
    seed: int
    is_pushed: bool = False


class _Timed(LearnedPolicy):
    """`steps_s` has processor times of each step that sampled or saw a change: its own, and the gate's."""

    steps_s: list[list[float]]

    def steer(self, taken: int | None, state: ArmState) -> Proposal:
        began_s = time.thread_time()
        proposal = super().steer(taken, state)
        if proposal.options or proposal.change:
            self.steps_s.append([time.thread_time() - began_s, 0.0])
        return proposal


class _TimedArm(GatedArm):
    steps_s: list[list[float]]

    def replace(self, chunk: Chunk) -> None:
        began_s = time.thread_time()
        try:
            super().replace(chunk)
        finally:
            self.steps_s[-1][1] += time.thread_time() - began_s


class Stage(NamedTuple):
    """A simulator that is laid out for one trial. `poses` are the things', and `rng` has drawn them."""

    scene: Scene
    rig: SimulatedRig
    kinematics: UrdfKinematics
    task: ScriptedTask
    poses: Mapping[str, Array]
    rng: np.random.Generator

    def faults(self, perform: Callable[[], None]) -> list[str]:
        """What the referee finds wrong afterwards."""
        try:
            perform()
            self.rig.wait(_SETTLING_S)
        except SimulationUnstable:
            return ["the simulation became unstable"]
        return [fault for fact in self.task.gives if (fault := Referee(self.scene, self.rig).fault(fact))]


def stage_of(examination: Examination, trial: tuple[str, int]) -> Stage:
    """The start depends on the task, the seed and the number alone, and is no demo's."""
    (name, number), settings = trial, examination.settings
    scene, rig, kinematics = _simulator(examination.rig.model_dump_json(), Streams.of(settings.recording))
    tasks = perceiver_of(examination.tasks, settings.perception)[0]
    task = ScriptedTask(
        instruction=tasks[name].instruction, needs=tasks[name].needs, gives=(tasks[name].gives[0],)
    )
    seed = zlib.crc32(f"evaluate/{name}/{examination.seed}/{number}".encode())
    rig.on_state = rig.on_frames = None
    rig.reset(seed)
    poses = set_stage(rig, scene, task, rng := np.random.default_rng(seed))[0]
    return Stage(scene, rig, kinematics, task, poses, rng)


def run_trial(examination: Examination, trial: tuple[str, int]) -> dict[str, Any]:
    (name, number), settings, began_s = trial, examination.settings, time.monotonic()
    scene, rig, kinematics, task, poses, rng = stage = stage_of(examination, trial)
    tasks, perceiver = perceiver_of(examination.tasks, settings.perception)
    (card, network), moving = load_policy(examination.checkpoint), settings.perception.moving_cameras
    policy, pusher = (
        _Timed(card, network, tasks, perceiver, moving, examination.rig.safety.empty_width_m),
        None,
    )
    rig.on_frames, rig.unwatched, policy.steps_s = policy.see, {*moving} - {*card.cameras}, []
    if examination.is_pushed:
        assert isinstance(rig, MujocoRig)
        pusher, period_s = (
            Pusher(rig, random_push(scene, task, poses, rng)),
            1 / settings.recording.state_rate_hz,
        )
        rig.on_state = lambda state: pusher.advance(period_s, position_of(state.base_from_tcp))
    arm, first = _TimedArm(rig, kinematics, examination.rig.safety), rig.observe()
    arm.set_scene(first)
    arm.steps_s = policy.steps_s

    def on_status(status: str) -> None:
        """Pictures of the way home would only cost time."""
        rig.on_frames = None if status == "parking" else policy.see

    performance = Performance(rig, arm, policy, name, 0, on_status=on_status)
    faults = stage.faults(lambda: performance.run([[LEARNED + "given"]], first))
    notes = performance.mishaps if performance.demo else list(performance.rejections.values())
    return {
        "task": name,
        "number": number,
        "success": not faults,
        "reason": "; ".join([*faults, *notes]),
        "pushed": bool(pusher and pusher.share),
        "rig_seconds": rig.time_s,
        "seconds": round(time.monotonic() - began_s, 2),
        "steps_ms": (1000 * np.array(policy.steps_s)).round(1).tolist(),
    }


@lru_cache(maxsize=1)
def _simulator(rig_json: str, streams: Streams) -> tuple[Scene, SimulatedRig, UrdfKinematics]:
    """The rig comes as JSON because it is not hashable."""
    file = SimulatedRigFile.model_validate_json(rig_json)
    scene, robot = load_scene(file.scene), load_robot(file.robot)
    simulator = GazeboRig if file.kind == "gazebo" else MujocoRig
    return scene, simulator(scene, robot, streams=streams), UrdfKinematics(robot)

"""Sets a trial up. Finding a start that can be done takes a search, whose result is kept in the cache."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from play_core.errors import PlayError
from play_core.files import write_atomically
from play_core.geometry.poses import Array, transform
from play_core.motion.chunk import Chunk
from play_core.motion.gate import Gate
from play_core.motion.settings import SafetySettings
from play_core.resources import cache_dir
from play_rigs.assets.cache import digest_of, source_digest
from play_rigs.assets.kinds.cabinet import knob_m
from play_rigs.kinematics import UrdfKinematics
from play_rigs.pushing import PUSH_DIRECTIONS, PUSH_M, TRIGGER_RANGE_M, Push
from play_rigs.rig_file import load_rig
from play_rigs.robot import Robot, load_robot
from play_rigs.trials.footprints import gap_m
from play_rigs.trials.planning import Planner, points_of
from play_rigs.trials.referee import TrialReferee
from play_rigs.trials.rig import TrialRig
from play_rigs.trials.starts import Draw, Start, draw_start, draw_viewing, without_object
from play_rigs.trials.tasks import ABSENT, ON_SHELF, TrialTask, task_of
from play_rigs.trials.things import HOUSEHOLD

_ATTEMPTS = 400
_PUSH_GAP_M = 0.005
_PUSH_OVERHANG_M = 0.02

_rigs: dict[str, TrialRig] = {}


@dataclass(frozen=True, eq=False)
class Workshop:
    """The default simulated robot, with its default safety settings."""

    robot: Robot
    safety: SafetySettings
    kinematics: UrdfKinematics
    planner: Planner


@dataclass(frozen=True, eq=False)
class Trial:
    """A policy may be given only `rig`, as its cameras and drive, `kinematics` and `safety`."""

    rig: TrialRig
    kinematics: UrdfKinematics
    safety: SafetySettings
    referee: TrialReferee
    task: TrialTask
    draw: Draw
    start: Start
    push: Push | None


@cache
def workshop() -> Workshop:
    rig = load_rig("mujoco")
    robot = load_robot(rig.robot)
    kinematics = UrdfKinematics(robot)
    return Workshop(robot, rig.safety, kinematics, Planner(Gate(kinematics, rig.safety)))


@cache
def world_key() -> str:
    """Changes with the settings and the code that starts and demos come from, the gate included."""
    here, rig = Path(__file__).parent, load_rig("mujoco")
    folders = (here.with_name(name) for name in ("assets", "demonstrator", "mujoco"))
    files = sorted(here.parent.glob("*.py"))
    source = source_digest(here, *folders, *files, Path(inspect.getfile(Gate)).parent)
    settings = HOUSEHOLD, rig.safety, load_robot(rig.robot)
    return digest_of(source, *(one.model_dump_json() for one in settings))


def set_up(name: str, seed: int | None, number: int, disturbed: bool = False) -> Trial:
    """One task's trial of that number, ready to begin. With no seed, it is the start of a demo.

    A process has one rig at a time, so this ends the trial before.
    """
    task, draw, shop = task_of(name, number), Draw(name, seed, number), workshop()
    start, push = accepted_start(draw)[0], None
    if name == ABSENT:
        start = without_object(task, start, draw)
    elif disturbed:
        push = _push(task, start, draw)
    if task.name not in _rigs:
        while _rigs:
            _rigs.popitem()[1].close()
        _rigs[task.name] = TrialRig(task, shop.robot)
    rig = _rigs[task.name]
    rig.begin(start, draw_viewing(task.scene, draw), push)
    referee = TrialReferee(task, rig, start, start.slid(push.names, push.offset_m) if push else None)
    return Trial(rig, shop.kinematics, shop.safety, referee, task, draw, start, push)


def accepted_start(draw: Draw) -> tuple[Start, int]:
    """The first start from which the script has a way, and how many came before that had none."""
    task = task_of(draw.name, draw.number)

    def search() -> tuple[int, int]:
        rejected = 0
        for attempt in range(_ATTEMPTS):
            if start := draw_start(task, draw, attempt):
                if scripted_way(task, start, draw):
                    return attempt, rejected
                rejected += 1
        raise PlayError(f"{draw.name}: none of {_ATTEMPTS} starts is within the robot's reach")

    attempt, rejected = _remembered("start", draw, search)
    if (start := draw_start(task, draw, attempt)) is None:
        raise PlayError(
            f"{cache_dir() / 'trials'}: holds a start that cannot be made again; delete the folder"
        )
    return start, rejected


def scripted_way(task: TrialTask, start: Start, draw: Draw) -> Chunk | None:
    return workshop().planner.find_way(task, start, draw.rng("way"))


def _push(task: TrialTask, start: Start, draw: Draw) -> Push:
    rng, thing = draw.rng("push"), task.scene.things[task.grasped]
    trigger_m = rng.uniform(*TRIGGER_RANGE_M)
    offset_m = np.array(_remembered("push", draw, lambda: _free_offset_m(task, start, draw, rng).tolist()))
    points_m = knob_m(thing)[None] if task.skill == "open" else points_of(thing)[::10]
    return Push(task.pushed, offset_m, trigger_m, transform(start.poses[task.grasped], points_m))


def _free_offset_m(task: TrialTask, start: Start, draw: Draw, rng: np.random.Generator) -> Array:
    """A random slide that is clear, and after which the script has a way; failing that, the clearest."""
    angles_rad = (rng.permutation(PUSH_DIRECTIONS) + rng.random()) * 2 * np.pi / PUSH_DIRECTIONS
    offsets_m = PUSH_M * np.column_stack([np.cos(angles_rad), np.sin(angles_rad), 0 * angles_rad])
    name = task.pushed[0]
    if task.spots[name].place == "shelf":
        low_m, high_m = ON_SHELF.corners_m + start.shelf_shift_m[:2]
        ends_m = start.poses[name][:2, 3] + offsets_m[:, :2]
        offsets_m = offsets_m[(np.abs(ends_m - ends_m.clip(low_m, high_m)) < _PUSH_OVERHANG_M).all(axis=1)]

    def clearance_m(offset_m: Array) -> float:
        passed = (start.slid([name], share * offset_m).poses[name] for share in (0.25, 0.5, 0.75, 1))
        return min(gap_m(task.scene, name, pose, start.poses, but=task.pushed) for pose in passed)

    for offset_m in offsets_m:
        if clearance_m(offset_m) > _PUSH_GAP_M and scripted_way(
            task, start.slid(task.pushed, offset_m), draw
        ):
            return np.asarray(offset_m)
    return np.asarray(max(offsets_m, key=clearance_m))


def _remembered(what: str, draw: Draw, search: Callable[[], Any]) -> Any:
    file = (
        cache_dir() / "trials" / world_key() / "starts" / f"{draw.name}-{draw.seed}-{draw.number}-{what}.json"
    )
    try:
        return json.loads(file.read_text())
    except (FileNotFoundError, ValueError):
        found = search()
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, json.dumps(found))
        return found

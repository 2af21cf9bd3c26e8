"""Does a task from the true poses, through the safety gate, and keeps that as a scripted demo."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from play_core.demos.demo import write_demo
from play_core.demos.trajectory import Trajectory
from play_core.errors import PlayError
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform
from play_core.motion.chunk import Chunk
from play_core.sensing import Observation
from play_rigs.demonstrator.performance import DISTURBED_M, DemoFailed, record_motion
from play_rigs.demonstrator.strokes import pick_and_place
from play_rigs.robosuite.suite import Suite
from play_rigs.robosuite.tasks import SuiteTask

_TRIES = 5
_CARRY_ABOVE_TABLE_M = 0.2
_LOAD_POINTS = 3000
# The Panda's wrist turns further to the left than to the right. This takes the middle of its range to zero.
_CENTRED = make_pose((0, 0, 0), Rotation.from_euler("z", np.pi / 4))
_METRES_A_RADIAN = 0.005
_OPEN_FINGERS_M = np.array([(0, -0.05, 0), (0, 0.05, 0)])
_FINGER_ROOM_M = 0.06


def record(suite: Suite, seed: Sequence[int], folder: Path) -> None:
    """Write a demo that passes robosuite's check. Each try's seed is this one with its number added."""
    for attempt in range(_TRIES):
        try:
            demo = perform(suite, (*seed, attempt))
        except DemoFailed as error:
            failure = str(error)
        else:
            write_demo(folder, *demo)
            return
    raise PlayError(
        f"the script failed at {suite.task.environment} {_TRIES} times running; the last time, {failure}"
    )


def perform(suite: Suite, seed: Sequence[int]) -> tuple[Observation, Trajectory, Observation]:
    """The first views, the measured motion from home to home, and the final views. Raises DemoFailed."""
    task = suite.task
    rig, arm = suite.begin(seed)
    base_from_thing, base_from_place = suite.truth(task.thing, task.place)
    ways = motions(task, rig.state().base_from_tcp, base_from_thing, base_from_place)
    first, trajectory = record_motion(rig, arm, ways)
    if not suite.succeeded():
        raise DemoFailed("robosuite's check did not pass")
    if np.linalg.norm(position_of(suite.truth(task.place)[0] - base_from_place)) > DISTURBED_M:
        raise DemoFailed(f"{task.place} was disturbed")
    return first, trajectory, rig.observe()


def motions(task: SuiteTask, home: Array, base_from_thing: Array, base_from_place: Array) -> list[Chunk]:
    """Each way to do the task, best first: room for the fingers, a short reach, and little turning."""

    def cost_m(choice: tuple[Array, Array]) -> float:
        grasp, release = choice
        centred = np.array([home, grasp, release]) @ _CENTRED
        turn_rad = np.abs(np.diff(np.arctan2(centred[:, 1, 0], centred[:, 0, 0]))).sum()
        room_m = np.linalg.norm(transform(invert(base_from_place) @ grasp, _OPEN_FINGERS_M)[:, :2], axis=1)
        reach_m = np.linalg.norm(position_of(release)[:2])
        return float(max(_FINGER_ROOM_M - room_m.min(), 0) + reach_m + _METRES_A_RADIAN * turn_rad)

    load_m = transform(base_from_thing, _surface_points_m(task))
    carry_height_m = task.table_height_m + _CARRY_ABOVE_TABLE_M
    chunks = (
        pick_and_place(home @ _CENTRED, grasp @ _CENTRED, release @ _CENTRED, carry_height_m, load_m)
        for grasp, release in sorted(task.choices(base_from_thing, base_from_place), key=cost_m)
    )
    return [replace(chunk, base_from_tcp=chunk.base_from_tcp @ invert(_CENTRED)) for chunk in chunks]


def _surface_points_m(task: SuiteTask) -> Array:
    boxes = [
        trimesh.creation.box(np.multiply(half_m, 2), make_pose(centre_m)) for centre_m, half_m in task.boxes_m
    ]
    return np.asarray(trimesh.sample.sample_surface(trimesh.util.concatenate(boxes), _LOAD_POINTS, seed=0)[0])

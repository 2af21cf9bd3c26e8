"""Scripted attempts that go wrong on purpose, as material for testing a judge. The physics decides how."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, get_args

import numpy as np

from play_core.errors import MotionRefused, MotionStopped
from play_core.facts import Fact
from play_core.geometry.poses import Array, make_pose, position_of, transform
from play_core.motion.arm import GatedArm
from play_core.sensing import Observation
from play_rigs.assets.layout import free_spot
from play_rigs.assets.looks import skin_m
from play_rigs.assets.solids import solid_of
from play_rigs.demonstrator.performance import DemoFailed, Stage, set_stage
from play_rigs.demonstrator.strokes import pick_and_place
from play_rigs.scene import Scene, ScriptedTask

Mishap = Literal["none", "missed", "elsewhere", "edge", "onto_another"]
MISHAPS: tuple[Mishap, ...] = get_args(Mishap)[1:]
NEAR_MISSES: tuple[Mishap, ...] = ("edge", "onto_another")

_MISS_M, _DROP_M = 0.07, 0.015
_SETTLING_S = 1.5


def stage_mishap(
    rig: Stage, scene: Scene, task: ScriptedTask, mishap: Mishap, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Arrange a start. Returns the grasp, the release and the load's points. Raises DemoFailed."""
    (goal,) = task.gives
    poses, grasp, release = set_stage(rig, scene, task, rng)
    load_m = skin_m(scene.things[goal.thing], poses[goal.thing])
    if mishap == "missed":
        return make_pose([0, 0, _MISS_M]) @ grasp, make_pose([0, 0, _MISS_M]) @ release, np.empty((0, 3))
    if mishap != "none":
        landing_m = transform(release @ np.linalg.inv(grasp), position_of(poses[goal.thing]))
        release = make_pose(_wrong_spot_m(scene, goal, poses, landing_m, mishap, rng) - landing_m) @ release
    return grasp, release, load_m


def carry_out(
    rig: Stage, arm: GatedArm, scene: Scene, grasp: Array, release: Array, load_m: Array
) -> Observation:
    """The views afterwards, with the arm parked. Raises DemoFailed."""
    try:
        with suppress(MotionStopped):
            arm.execute(
                pick_and_place(rig.state().base_from_tcp, grasp, release, scene.carry_height_m, load_m)
            )
        arm.park()
        arm.wait(_SETTLING_S)
    except (MotionRefused, MotionStopped) as error:
        raise DemoFailed(str(error)) from error
    return rig.observe()


def _wrong_spot_m(
    scene: Scene,
    goal: Fact,
    poses: Mapping[str, Array],
    right_m: Array,
    mishap: Mishap,
    rng: np.random.Generator,
) -> Array:
    thing = scene.things[goal.thing]
    if mishap == "elsewhere":
        place = str(rng.choice([name for name in scene.furniture if name != goal.place]))
        if (spot_m := free_spot(scene, goal.thing, place, poses, rng)) is None:
            raise DemoFailed(f"there is no room on the {place}")
        return np.asarray(spot_m + np.array([0, 0, _DROP_M]))
    if mishap == "edge" and goal.place in scene.furniture:
        furniture = scene.furniture[goal.place]
        local_m = transform(np.linalg.inv(furniture.base_from_body), right_m)
        local_m[1] = -furniture.size_m[1] / 2 + rng.uniform(-0.5, 0.2) * thing.size_m[1]
        return np.asarray(transform(furniture.base_from_body, local_m) + np.array([0, 0, _DROP_M]))
    moved = sorted({fact.thing for task in scene.tasks.values() for fact in task.gives} - {goal.thing})
    name = goal.place if goal.place in scene.things else str(rng.choice(moved))
    other, around_rad = scene.things[name], rng.uniform(-np.pi, np.pi)
    off_m = rng.uniform(0.75, 1.2) * max(solid_of(other).radius_m, solid_of(thing).radius_m / 2)
    rise_m = (other.size_m[2] + thing.size_m[2]) / 2 + _DROP_M
    return np.asarray(
        position_of(poses[name]) + np.array([off_m * np.cos(around_rad), off_m * np.sin(around_rad), rise_m])
    )

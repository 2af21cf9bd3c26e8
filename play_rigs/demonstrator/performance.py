"""Performs one scripted demo on a simulated rig, through the safety gate, and has the referee check it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import numpy as np

from play_core.demos.trajectory import Trajectory
from play_core.errors import MotionRefused, MotionStopped, PlayError
from play_core.geometry.poses import Array, position_of
from play_core.motion.arm import GatedArm
from play_core.motion.chunk import Chunk
from play_core.motion.drive import Drive
from play_core.motion.kinematics import Kinematics
from play_core.motion.settings import SafetySettings
from play_core.sensing import ArmState, Cameras, Observation
from play_rigs.assets.looks import skin_m
from play_rigs.demonstrator.script import choose_grasp_and_release, random_start
from play_rigs.demonstrator.strokes import pick_and_place
from play_rigs.referee import Referee, World
from play_rigs.scene import Scene, ScriptedTask

_STARTS = 100
DISTURBED_M = 0.005


class DemoFailed(PlayError):
    """This try did not make a good demo. Another seed may."""


class Recordable(Cameras, Drive, Protocol):
    """A demo's trajectory is sampled at the rate at which it calls `on_state`."""

    on_state: Callable[[ArmState], None] | None


class Stage(Recordable, World, Protocol):
    """A simulated rig."""


def perform(
    rig: Stage,
    kinematics: Kinematics,
    safety: SafetySettings,
    scene: Scene,
    task: ScriptedTask,
    rng: np.random.Generator,
) -> tuple[Observation, Trajectory, Observation]:
    """The first views, the measured motion from home to home, and the final views. Raises DemoFailed."""
    (goal,) = task.gives
    referee = Referee(scene, rig)
    poses, grasp, release = set_stage(rig, scene, task, rng)
    if not all(map(referee.holds, task.needs)):
        raise DemoFailed("what the task needs does not hold at the start")

    load_m = skin_m(scene.things[goal.thing], poses[goal.thing])
    chunk = pick_and_place(rig.state().base_from_tcp, grasp, release, scene.carry_height_m, load_m)
    first, trajectory = record_motion(rig, GatedArm(rig, kinematics, safety), [chunk])
    if not referee.holds(goal):
        raise DemoFailed(f"{goal} does not hold at the end")
    require_unmoved(rig, {name: pose for name, pose in poses.items() if name != goal.thing})
    return first, trajectory, rig.observe()


def record_motion(rig: Recordable, arm: GatedArm, ways: Sequence[Chunk]) -> tuple[Observation, Trajectory]:
    """The first views, and the measured motion along one of the ways and back home. Raises DemoFailed."""
    first, states = rig.observe(), [rig.state()]
    arm.set_scene(first)
    listener, rig.on_state = rig.on_state, states.append
    try:
        _run_one(arm, ways)
        arm.park()
        arm.wait(0.1)
    except (MotionRefused, MotionStopped) as error:
        raise DemoFailed(str(error)) from error
    finally:
        rig.on_state = listener
    return first, Trajectory(
        np.array([state.stamp_s - first.stamp_s for state in states]),
        np.array([state.base_from_tcp for state in states]),
        np.array([state.gripper_width_m for state in states]),
    )


def _run_one(arm: GatedArm, chunks: Sequence[Chunk]) -> None:
    """The first that the gate accepts."""
    refusals = []
    for chunk in chunks:
        try:
            arm.execute(chunk)
        except MotionRefused as refusal:
            refusals.append(refusal)
        else:
            return
    raise refusals[0]


def require_unmoved(world: World, poses: Mapping[str, Array]) -> None:
    bodies = world.truth()
    for name, pose in poses.items():
        if np.linalg.norm(position_of(bodies[name].base_from_body) - position_of(pose)) > DISTURBED_M:
            raise DemoFailed(f"{name} was disturbed")


def set_stage(
    world: World, scene: Scene, task: ScriptedTask, rng: np.random.Generator
) -> tuple[dict[str, Array], Array, Array]:
    """Arrange a start in which there is room to do the task. Returns it, the grasp and the release."""
    for _ in range(_STARTS):
        poses = random_start(scene, task, rng)
        if chosen := choose_grasp_and_release(scene, task.gives[0], poses, rng):
            world.arrange(poses)
            return poses, *chosen
    raise DemoFailed("no start leaves room for the hand")

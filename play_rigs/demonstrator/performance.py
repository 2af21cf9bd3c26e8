"""Performs one scripted demo on a simulated rig, through the safety gate, and has the referee check it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import trimesh

from play_core.demos.trajectory import Trajectory
from play_core.errors import MotionRefused, MotionStopped, PlayError
from play_core.geometry.poses import Array, position_of, transform
from play_core.motion.arm import GatedArm
from play_core.motion.drive import Drive
from play_core.motion.kinematics import Kinematics
from play_core.motion.settings import SafetySettings
from play_core.sensing import ArmState, Cameras, Observation
from play_rigs.assets.looks import parts_of
from play_rigs.assets.meshes import join
from play_rigs.demonstrator.script import choose_grasp_and_release, random_start
from play_rigs.demonstrator.strokes import pick_and_place
from play_rigs.referee import Referee, World
from play_rigs.scene import Scene, ScriptedTask, Thing

_STARTS = 100
_LOAD_POINTS = 3000
_DISTURBED_M = 0.005


class DemoFailed(PlayError):
    """This try did not make a good demo. Another seed may."""


class Stage(Cameras, Drive, World, Protocol):
    """A simulated rig. The demo's trajectory is sampled at the rate at which it calls `on_state`."""

    on_state: Callable[[ArmState], None] | None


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
    poses, grasp, release = _set_stage(rig, scene, task, rng)
    if not all(map(referee.holds, task.needs)):
        raise DemoFailed("what the task needs does not hold at the start")

    first, states = rig.observe(), [rig.state()]
    load_m = transform(poses[goal.thing], _surface_points_m(scene.things[goal.thing]))
    arm = GatedArm(rig, kinematics, safety)
    arm.set_scene(first)
    listener, rig.on_state = rig.on_state, states.append
    try:
        arm.execute(pick_and_place(states[0].base_from_tcp, grasp, release, scene.carry_height_m, load_m))
        arm.park()
        arm.wait(0.1)
    except (MotionRefused, MotionStopped) as error:
        raise DemoFailed(str(error)) from error
    finally:
        rig.on_state = listener

    if not referee.holds(goal):
        raise DemoFailed(f"{goal} does not hold at the end")
    for name, body in rig.truth().items():
        moved_m = np.linalg.norm(position_of(body.base_from_body) - position_of(poses[name]))
        if name != goal.thing and moved_m > _DISTURBED_M:
            raise DemoFailed(f"{name} was disturbed")
    trajectory = Trajectory(
        np.array([state.stamp_s - first.stamp_s for state in states]),
        np.array([state.base_from_tcp for state in states]),
        np.array([state.gripper_width_m for state in states]),
    )
    return first, trajectory, rig.observe()


def _set_stage(
    world: World, scene: Scene, task: ScriptedTask, rng: np.random.Generator
) -> tuple[dict[str, Array], Array, Array]:
    """Arrange a start in which there is room to do the task. Returns it, the grasp and the release."""
    for _ in range(_STARTS):
        poses = random_start(scene, task, rng)
        if chosen := choose_grasp_and_release(scene, task.gives[0], poses, rng):
            world.arrange(poses)
            return poses, *chosen
    raise DemoFailed("no start leaves room for the hand")


def _surface_points_m(thing: Thing) -> Array:
    mesh = join(part.mesh for part in parts_of(thing))
    surface = trimesh.Trimesh(mesh.vertices_m, mesh.faces, process=False)
    return np.asarray(trimesh.sample.sample_surface(surface, _LOAD_POINTS, seed=0)[0])

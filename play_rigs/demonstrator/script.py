"""Chooses, from the true poses, where to take hold of a thing and where to let go of it."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.facts import Fact
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform, turn_about
from play_rigs.assets.layout import free_spot, random_layout
from play_rigs.assets.pieces import WALL_M
from play_rigs.assets.solids import solid_of
from play_rigs.scene import Scene, ScriptedTask, Thing

_TRIES = 40
_ELSEWHERE = 0.3
"""How often a thing that a task does not mention starts away from its usual place."""
_RIM_DEPTH_M = 0.010
_BODY_DEPTH_M = 0.028
_DROP_M = 0.0015
_YAW_JITTER_RAD = np.radians(3)
_CARRY_TURN_RAD = np.radians(30)
_MAX_WRIST_RAD = np.radians(100)

# The underside of a parallel gripper, along its opening, in the frame between the fingertips.
_HAND_M = np.array([(0, y, 0.01 if abs(y) < 0.06 else -0.035) for y in np.linspace(-0.1, 0.1, 9)])
_HAND_CLEARANCE_M = 0.05


def random_start(scene: Scene, task: ScriptedTask, rng: np.random.Generator) -> dict[str, Array]:
    """Poses in which the task can begin. Things that other tasks move are at times where those leave them."""
    elsewhere = [
        fact
        for other in scene.tasks.values()
        for fact in other.gives
        if fact.place in scene.furniture and fact.place != scene.things[fact.thing].starts_on
    ]
    facts = [fact for fact in elsewhere if rng.random() < _ELSEWHERE and fact not in task.gives]
    return random_layout(scene, rng, dict([*facts, *task.needs]))


def choose_grasp_and_release(
    scene: Scene, goal: Fact, poses: Mapping[str, Array], rng: np.random.Generator
) -> tuple[Array, Array] | None:
    """Two poses of `base_from_tcp` that leave room for the hand, or None if none are found."""
    pose = poses[goal.thing]
    for _ in range(_TRIES):
        grasp = _random_grasp(scene.things[goal.thing], pose, rng)
        spot_m = free_spot(scene, goal.thing, goal.place, poses, rng)
        if spot_m is None:
            continue
        swing_rad = heading_rad(spot_m) - heading_rad(position_of(pose))
        turn = turn_about(position_of(pose), swing_rad / 2 + rng.uniform(-1, 1) * _CARRY_TURN_RAD)
        release = make_pose(spot_m - position_of(pose) + (0, 0, _DROP_M)) @ turn @ grasp
        if all(_is_comfortable(tcp) and _has_room(scene, poses, goal.thing, tcp) for tcp in (grasp, release)):
            return grasp, release
    return None


def _random_grasp(thing: Thing, base_from_body: Array, rng: np.random.Generator) -> Array:
    """From above: a container anywhere on its rim, anything else across its body."""
    solid = solid_of(thing)
    position_m = transform(base_from_body, solid.centre_m)
    top_m = base_from_body[2, 3] + thing.size_m[2] / 2
    if solid.hollow_radius_m is None:
        yaw_rad = heading_rad(base_from_body[:3, 0]) + rng.uniform(-1, 1) * _YAW_JITTER_RAD
        position_m[2] = max(position_m[2], top_m - _BODY_DEPTH_M)
    else:
        around_rad = rng.uniform(-np.pi, np.pi)
        position_m[:2] += (solid.hollow_radius_m + WALL_M / 2) * np.array(
            [np.cos(around_rad), np.sin(around_rad)]
        )
        position_m[2] = top_m - _RIM_DEPTH_M
        yaw_rad = around_rad + np.pi / 2
    yaw_rad = nearest_yaw_rad(yaw_rad, heading_rad(position_m))
    return make_pose(position_m, Rotation.from_euler("xz", [np.pi, yaw_rad]))


def heading_rad(vector: Array) -> float:
    return float(np.arctan2(vector[1], vector[0]))


def nearest_yaw_rad(yaw_rad: float, ahead_rad: float) -> float:
    """The fingers are alike, so of two opposite yaws the one that twists the wrist less will do."""
    return ahead_rad + (yaw_rad - ahead_rad + np.pi / 2) % np.pi - np.pi / 2


def _is_comfortable(base_from_tcp: Array) -> bool:
    twist_rad = heading_rad(base_from_tcp[:3, 0]) - heading_rad(position_of(base_from_tcp))
    return bool(abs(twist_rad) < _MAX_WRIST_RAD)


def _has_room(scene: Scene, poses: Mapping[str, Array], held: str, base_from_tcp: Array) -> bool:
    """Whether the open hand keeps its distance, seen from above, from all that rises to its height."""
    hand_m = transform(base_from_tcp, _HAND_M)
    for furniture in scene.furniture.values():
        local_m = transform(invert(furniture.base_from_body), hand_m[hand_m[:, 2] < furniture.top_m[2]])
        outside_m = np.maximum(np.abs(local_m[:, :2]) - np.divide(furniture.size_m[:2], 2), 0)
        if (np.linalg.norm(outside_m, axis=1) < 2 * _HAND_CLEARANCE_M).any():
            return False
    for name, pose in poses.items():
        thing, solid = scene.things[name], solid_of(scene.things[name])
        low_m = hand_m[hand_m[:, 2] < pose[2, 3] + thing.size_m[2] / 2 + 0.01]
        distances_m = np.linalg.norm(low_m[:, :2] - pose[:2, 3], axis=1)
        is_within = (distances_m < (solid.hollow_radius_m or 0) - 4 * WALL_M).all()
        if name != held and not is_within and (distances_m < solid.radius_m + _HAND_CLEARANCE_M).any():
            return False
    return True

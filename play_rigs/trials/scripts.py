"""The scripted demonstrator's ways of doing each task, from the true poses. Each call makes a random one."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, position_of, transform, turn_about
from play_rigs.assets.kinds.brewing import seat_m
from play_rigs.assets.kinds.cabinet import hinge_m, knob_m
from play_rigs.assets.kinds.hanging import WIRE_RADIUS_M, hole_radius_m, hook_m
from play_rigs.assets.layout import resting_height_m
from play_rigs.assets.pieces import WALL_M
from play_rigs.assets.solids import solid_of
from play_rigs.demonstrator.script import heading_rad, nearest_yaw_rad
from play_rigs.trials.route import Route, hand, raised, yaw_of
from play_rigs.trials.starts import SCRIBBLE_HALF_M, Start, point_in
from play_rigs.trials.tasks import ON_SHELF, Skill, TrialTask

Script = Callable[[TrialTask, Start, Route, np.random.Generator], Route]

_DROP_M = 0.0015
_TIP_DEPTH_M = 0.01
"""How far below its top a rim, a pod or a pad is held."""
_BODY_DEPTH_M = 0.028
_LOWEST_M = 0.0125
_FREE_TURN_RAD = np.radians(30)
_SQUEEZE_M = 0.004
"""The arm gives by a part of this, and the pad by the rest."""
_DOOR_RAD = np.radians(65)
_LEAN_RAD, _TIP_RAD = np.radians(45), np.radians(105)


def _easy(yaw_rad: float, position_m: Array, rng: np.random.Generator) -> float:
    """Of the yaws that are as good, the one that twists the wrist least, or at times the next."""
    return nearest_yaw_rad(yaw_rad, heading_rad(position_m) + rng.uniform(-0.35, 0.35))


def _grasp(task: TrialTask, start: Start, rng: np.random.Generator) -> Array:
    """From above: a wide container anywhere on its rim, anything else across its body."""
    thing, pose = task.scene.things[task.grasped], start.poses[task.grasped]
    solid, top_m = solid_of(thing), pose[2, 3] + thing.size_m[2] / 2
    position_m = transform(pose, solid.centre_m)
    is_round = thing.size_m[0] == thing.size_m[1]
    yaw_rad = rng.uniform(-np.pi, np.pi) if is_round else yaw_of(pose) + np.radians(rng.uniform(-2, 2))
    if task.skill == "carry" and solid.hollow_radius_m:
        position_m[:2] += (solid.hollow_radius_m + WALL_M / 2) * np.array([-np.sin(yaw_rad), np.cos(yaw_rad)])
    if task.skill == "carry" and not solid.hollow_radius_m:
        position_m[2] = max(position_m[2], top_m - _BODY_DEPTH_M, _LOWEST_M)
    else:
        position_m[2] = top_m - _TIP_DEPTH_M
    return hand(position_m, _easy(yaw_rad, position_m, rng))


def _placed(grasp: Array, from_m: Array, to_m: Array, rng: np.random.Generator) -> Array:
    """The hand once a point of its load has gone from there to there, turning partly with the arm."""
    swing_rad = heading_rad(to_m) - heading_rad(from_m)
    turn_rad = swing_rad / 2 + _FREE_TURN_RAD * rng.uniform(-1, 1) * rng.choice([1, 1, 3])
    return hand(transform(turn_about(from_m, turn_rad), grasp[:3]) + to_m - from_m, grasp[3] + turn_rad)


def _carry(task: TrialTask, start: Start, route: Route, rng: np.random.Generator) -> Route:
    scene, pose = task.scene, start.poses[task.grasped]
    thing, grasp = scene.things[task.grasped], _grasp(task, start, rng)
    height_m = resting_height_m(scene, task.grasped, task.target, start.poses) + _DROP_M
    from_m = position_of(pose)
    if task.target in scene.furniture:
        to_m = point_in(ON_SHELF if task.target == "shelf" else task.work_area, rng.random(2), height_m)
    else:
        container, at = scene.things[task.target], start.poses[task.target]
        from_m = np.array([*transform(pose, solid_of(thing).centre_m)[:2], pose[2, 3]])
        rim_m = at[2, 3] + container.size_m[2] / 2
        # The palm stays above the rim, and what is too long to lie in the container is dropped from there.
        fits = thing.size_m[0] < container.size_m[0] - 2 * WALL_M
        lowest_m = rim_m - _BODY_DEPTH_M + from_m[2] - grasp[2] if fits else rim_m + 0.4 * thing.size_m[2]
        to_m = np.array([*at[:2, 3], max(height_m, lowest_m)])
    return route.take(grasp).carry(_placed(grasp, from_m, to_m, rng)).leave()


def _insert(task: TrialTask, start: Start, route: Route, rng: np.random.Generator) -> Route:
    things, grasp = task.scene.things, _grasp(task, start, rng)
    foot_m = position_of(start.poses[task.grasped]) - (0, 0, things[task.grasped].size_m[2] / 2)
    seated = _placed(grasp, foot_m, transform(start.poses[task.target], seat_m(things[task.target])), rng)
    return route.take(grasp).carry(raised(seated, 0.04)).edge(raised(seated, _DROP_M)).leave()


def _hang(task: TrialTask, start: Start, route: Route, rng: np.random.Generator) -> Route:
    """The roll is held across its diameter, threaded on along the hook, and lowered until it nearly hangs."""
    tape, pose, stand = task.scene.things[task.grasped], start.poses[task.grasped], start.poses[task.target]
    above_centre_m = np.array([0, 0, 0.003])
    grasp = hand(position_of(pose) + above_centre_m, _easy(yaw_of(pose) + np.pi / 2, position_of(pose), rng))
    root_m, bend_m, tip_m = transform(stand, hook_m(task.scene.things[task.target]))
    centre_m = root_m + 0.55 * (bend_m - root_m) + (0, 0, (tip_m[2] - root_m[2]) / 2)
    threaded = hand(centre_m + above_centre_m, _easy(yaw_of(stand), centre_m, rng))
    slack_m = centre_m[2] + hole_radius_m(tape) - root_m[2] - WIRE_RADIUS_M
    before = threaded + hand(0.1 * stand[:3, 0], 0)
    return (
        route.take(grasp).carry(before).edge(threaded).edge(raised(threaded, 2 * _DROP_M - slack_m)).leave()
    )


def _open(task: TrialTask, start: Start, route: Route, rng: np.random.Generator) -> Route:
    cabinet, pose = task.scene.things[task.grasped], start.poses[task.grasped]
    at_m, pivot_m = transform(pose, np.array([knob_m(cabinet), hinge_m(cabinet)]))
    yaw_rad = _easy(yaw_of(pose) + _DOOR_RAD / 2, at_m, rng) - _DOOR_RAD / 2

    def swung(share: float) -> Array:
        return hand(transform(turn_about(pivot_m, share * _DOOR_RAD), at_m), yaw_rad + share * _DOOR_RAD)

    return route.take(swung(0)).sweep(swung, _DOOR_RAD * float(np.linalg.norm((at_m - pivot_m)[:2]))).leave()


def _wipe(task: TrialTask, start: Start, route: Route, rng: np.random.Generator) -> Route:
    """Three strokes along the scribble, with the pad's long side across it."""
    board, grasp = start.poses[task.target], _grasp(task, start, rng)
    line_m = start.scribble_m
    middle_m = (line_m.min(axis=0) + line_m.max(axis=0)) / 2 + (0, 0, grasp[2] - _SQUEEZE_M)
    side = rng.choice([-1, 1])
    offsets_m = [(side * (-1) ** turn * SCRIBBLE_HALF_M[0], 0.006 * (turn - 1.5), 0) for turn in range(4)]
    corners_m = transform(board, middle_m + np.array(offsets_m))
    yaw_rad = _easy(yaw_of(board) + np.pi / 2, corners_m[0], rng)
    first, *others = (hand(corner_m, yaw_rad) for corner_m in corners_m)
    route.take(grasp).carry(raised(first, 0.02)).edge(first).edge(*others)
    return route.carry(raised(grasp, _DROP_M)).leave()


def _pour(task: TrialTask, start: Start, route: Route, rng: np.random.Generator) -> Route:
    """The cup is held with the hand leaning back, so that the palm is out of the way when it is tipped."""
    cup, bowl = position_of(start.poses[task.grasped]), start.poses[task.target]
    side = rng.choice([-1, 1])
    held_m = cup + np.array([0, 0, task.scene.things[task.grasped].size_m[2] / 2 - 0.013])
    twist_rad = rng.uniform(-1.8, 1.8)
    grasp = hand(held_m, heading_rad(cup) + twist_rad, -side * _LEAN_RAD)
    yaw_rad = heading_rad(position_of(bowl)) + twist_rad + rng.uniform(-1, 1) * _FREE_TURN_RAD
    towards = Rotation.from_euler("z", yaw_rad).apply([side, 0, 0])
    rim_m = position_of(bowl) + np.array([0, 0, task.scene.things[task.target].size_m[2] / 2])
    upright = hand(rim_m - 0.035 * towards + (0, 0, 0.08), yaw_rad, grasp[4])
    tipped = raised(upright, -0.02) + hand((0, 0, 0), 0, side * _TIP_RAD)
    route.take(grasp).carry(upright).glide(tipped).edge(raised(tipped, 0.02)).glide(upright)
    return route.carry(raised(grasp, _DROP_M)).leave()


SCRIPTS: dict[Skill, Script] = {
    "carry": _carry,
    "insert": _insert,
    "hang": _hang,
    "open": _open,
    "wipe": _wipe,
    "pour": _pour,
}

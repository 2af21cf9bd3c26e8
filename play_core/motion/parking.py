"""Plans the way home from wherever an attempt ended."""

import itertools
from collections.abc import Iterator

import numpy as np

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, angle_between, make_pose, position_of
from play_core.motion.gate import Gate, Grip, Move, Plan, Route
from play_core.motion.path import JointPath
from play_core.motion.scene import Scene
from play_core.motion.strokes import Stroke, distance_between, interpolated
from play_core.sensing import ArmState

_RISE_SHARES = (1.0, 0.5, 0.25)
_BACK_OUT_M = (0.0, 0.1, 0.2)
# The last has no straight line, which a joint at its limit may be unable to follow.
_RETREATS = (*itertools.product(_BACK_OUT_M, _RISE_SHARES), (0.0, 0.0))
_LANDED_M = 0.05
_LANDING_STEP_M = 0.002
_AT_POSE_M = 0.005
_AT_POSE_RAD = 0.05
_CONTROL_STEP_RAD = 0.04
_TURN_RAD_A_METRE = 3.0


def plan_parking(gate: Gate, start_rad: Array, scene: Scene, held_back_rad: Array | None = None) -> Plan:
    """The first way home, with open and empty fingers, that passes the gate.

    Args:
        held_back_rad: Where the arm really is, if an obstacle has stopped it short of `start_rad`. The
            target gives way to there first, which takes the pressure off.
    """
    # An aborted motion may have ended too close to something, and must not be trapped by that.
    scene = gate.scenes.without_robot(scene, start_rad)
    opening: list[JointPath] = []
    if held_back_rad is not None:
        opening, start_rad = [_joint_line(gate, start_rad, held_back_rad, 0.0)], held_back_rad
    here, refusals = gate.kinematics.tcp_pose(start_rad), []
    for believed, there in _put_downs(gate, scene, start_rad):
        is_there = bool(opening) and there is not None and distance_between(here, there) < _LANDED_M
        for back_out_m, rise_share in _RETREATS:
            try:
                route = _route(gate, start_rad, believed, here if is_there else there, back_out_m, rise_share)
                return [_watched(step) for step in gate.plan_route([*opening, *route], believed)]
            except MotionRefused as refusal:
                refusals.append(str(refusal))
    reason = refusals[0] if refusals else "no surface is seen on which to put down what the hand holds"
    raise MotionRefused(f"there is no way home: {reason}")


def _watched(step: Move | Grip) -> Move | Grip:
    """After a mishap, contact may come anywhere."""
    return Move(step.positions_rad, np.ones_like(step.near)) if isinstance(step, Move) else step


def has_landed(gate: Gate, plan: Plan, state: ArmState) -> bool:
    """Whether a parking plan was stopped by the load's support, which a load that has slipped meets early."""
    return any(
        distance_between(gate.kinematics.tcp_pose(step.positions_rad[-1]), state.base_from_tcp) < _LANDED_M
        for step, following in itertools.pairwise(plan)
        if isinstance(step, Move) and isinstance(following, Grip)
    )


def _put_downs(gate: Gate, scene: Scene, start_rad: Array) -> Iterator[tuple[Scene, Array | None]]:
    """Where to let go of a load, best first, each with the scene to check it in. None for an empty hand.

    Where it was picked up is the one place known to hold it. The others are whatever lies below the hand,
    and below its home.
    """
    if not scene.grasping or scene.gripper_width_m < gate.safety.empty_width_m:
        yield scene, None
        return
    if scene.picked_at is not None:
        yield scene, scene.picked_at
    scene = gate.scenes.with_load_as_seen(scene, start_rad)
    if scene.picked_at is not None:
        yield scene, scene.picked_at
    assert scene.load is not None
    here = gate.kinematics.tcp_pose(start_rad)
    at_home = here.copy()
    at_home[:3, 3] = position_of(gate.kinematics.tcp_pose(gate.kinematics.home_rad))
    drops_m = np.outer(np.arange(0, gate.kinematics.reach_m, _LANDING_STEP_M), (0, 0, -1))
    for top in (here, at_home):
        poses = make_pose(drops_m) @ top
        for landing in np.flatnonzero(scene.load.shape.cloud_distances_m(poses, scene.cloud, 0.0) < 0)[:1]:
            yield scene, poses[landing]


def _route(
    gate: Gate, start_rad: Array, scene: Scene, there: Array | None, back_out_m: float, rise_share: float
) -> Route:
    """Let go `there`, if anywhere, and go home.

    The hand backs out along the fingers, as from under a shelf; rises that share of the way to home's
    height; and travels. Fingers that have closed on nothing open at home, where nothing is in their way.
    """
    kinematics = gate.kinematics
    home_height_m = position_of(kinematics.tcp_pose(kinematics.home_rad))[2]

    def retreat(pose: Array) -> list[Array]:
        backed = pose.copy()
        backed[:3, 3] -= back_out_m * pose[:3, 2]
        risen = backed.copy()
        risen[2, 3] += rise_share * max(home_height_m - backed[2, 3], 0)
        return [pose, backed, risen]

    route: list[JointPath | Grip] = []
    here = kinematics.tcp_pose(start_rad)
    if there is not None:
        arrived = distance_between(here, there) < _AT_POSE_M and angle_between(here, there) < _AT_POSE_RAD
        path = _lines(
            gate, start_rad, [here] if arrived else [*retreat(here), *retreat(there)[::-1]], _LANDED_M
        )
        route += [path, Grip(False)]
        start_rad = path.controls_rad[-1]
    rise = _lines(gate, start_rad, retreat(kinematics.tcp_pose(start_rad)))
    travel = _joint_line(gate, rise.controls_rad[-1], kinematics.home_rad, rise.chunk_times_s[-1])
    route += [rise, travel]
    if scene.grasping and scene.gripper_width_m < gate.safety.empty_width_m:
        route.append(Grip(False))
    return route


def _lines(gate: Gate, start_rad: Array, corners: list[Array], gentle_m: float = 0.0) -> JointPath:
    """Straight lines through poses, the last `gentle_m` of them as slowly as near a surface."""
    poses = np.stack(corners)
    lengths_m = np.maximum(
        distance_between(poses[:-1], poses[1:]), angle_between(poses[:-1], poses[1:]) / _TURN_RAD_A_METRE
    )
    kept = np.append(True, lengths_m > 1e-4)
    poses, along_m = poses[kept], np.append(0.0, lengths_m.cumsum())[kept]
    slow_from_m = max(along_m[-1] - gentle_m, 0.0)
    if slow_from_m not in along_m:
        by_length, along_m = Stroke(along_m, along_m, poses), np.union1d(along_m, [slow_from_m])
        poses = interpolated(by_length, along_m).base_from_tcp
    times_s = np.minimum(along_m, slow_from_m) / gate.safety.park_speed_m_s
    times_s += np.maximum(along_m - slow_from_m, 0) / gate.safety.near_speed_m_s
    return gate.solve(Stroke(times_s, times_s, poses), start_rad)


def _joint_line(gate: Gate, start_rad: Array, end_rad: Array, start_s: float) -> JointPath:
    """A straight line in joint space, which brings the elbow home along with the hand."""
    turn_rad = np.abs(end_rad - start_rad).max()
    controls_rad = np.linspace(start_rad, end_rad, int(turn_rad / _CONTROL_STEP_RAD) + 7)
    poses = gate.kinematics.tcp_pose(controls_rad)
    step_m = max(
        distance_between(poses[:-1], poses[1:]).max(), turn_rad / (len(poses) - 1) / _TURN_RAD_A_METRE
    )
    times_s = np.arange(len(poses)) * max(step_m / gate.safety.park_speed_m_s, 0.005)
    return JointPath(times_s, start_s + times_s, controls_rad)

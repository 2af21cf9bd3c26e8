"""Plans the way home from wherever an attempt ended."""

import itertools

import numpy as np

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, angle_between, position_of
from play_core.motion.gate import Gate, Grip, Plan, Route
from play_core.motion.path import JointPath
from play_core.motion.scene import Scene
from play_core.motion.strokes import Stroke, distance_between

_RISE_SHARES = (1.0, 0.5, 0.25)
_BACK_OUT_M = (0.0, 0.1, 0.2)
_AT_POSE_M = 0.005
_AT_POSE_RAD = 0.05
_CONTROL_STEP_RAD = 0.04
_TURN_RAD_A_METRE = 3.0


def plan_parking(gate: Gate, start_rad: Array, scene: Scene) -> Plan:
    """The first way home that passes the gate.

    A load is put back where it was picked up, which is the one place known to hold it. Failing that it
    is carried home, never dropped. Empty fingers open at home, where nothing is in their way.
    """
    # An aborted motion may have ended too close to something, and must not be trapped by that.
    scene = gate.scenes.without_robot(scene, start_rad)
    refusals: dict[bool, MotionRefused] = {}
    choices = (True, False) if scene.picked_at is not None else (False,)
    for put_back, back_out_m, rise_share in itertools.product(choices, _BACK_OUT_M, _RISE_SHARES):
        try:
            return gate.plan_route(_route(gate, start_rad, scene, put_back, back_out_m, rise_share), scene)
        except MotionRefused as refusal:
            refusals.setdefault(put_back, refusal)
    raise MotionRefused(f"there is no way home: {refusals[False]}")


def _route(
    gate: Gate, start_rad: Array, scene: Scene, put_back: bool, back_out_m: float, rise_share: float
) -> Route:
    """Back out along the fingers, as from under a shelf; rise that share of the way to home; and travel."""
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
    if put_back and scene.picked_at is not None:
        there = scene.picked_at
        arrived = distance_between(here, there) < _AT_POSE_M and angle_between(here, there) < _AT_POSE_RAD
        path = _lines(gate, start_rad, [here] if arrived else [*retreat(here), *retreat(there)[::-1]])
        route += [path, Grip(False)]
        start_rad = path.controls_rad[-1]
    rise = _lines(gate, start_rad, retreat(kinematics.tcp_pose(start_rad)))
    travel = _joint_line(gate, rise.controls_rad[-1], kinematics.home_rad, rise.chunk_times_s[-1])
    route += [rise, travel]
    if scene.grasping and scene.gripper_width_m < gate.safety.empty_width_m:
        route.append(Grip(False))
    return route


def _lines(gate: Gate, start_rad: Array, corners: list[Array]) -> JointPath:
    poses = np.stack(corners)
    lengths_m = np.maximum(
        distance_between(poses[:-1], poses[1:]), angle_between(poses[:-1], poses[1:]) / _TURN_RAD_A_METRE
    )
    kept = np.append(True, lengths_m > 1e-4)
    times_s = np.append(0.0, lengths_m.cumsum())[kept] / gate.safety.park_speed_m_s
    return gate.solve(Stroke(times_s, times_s, poses[kept]), start_rad)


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

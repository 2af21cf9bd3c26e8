"""Tells, from the hand's path alone, a handle that is pulled from a thing that is carried."""

import numpy as np

from play_core.geometry.poses import Array, position_of, rotation_of

_LEAST_TRAVEL_M = 0.02
_LIFT_M = 0.012
_OFF_ARC_M = 0.004
_LEAST_TURN_RAD = 0.3


def is_guided(poses: Array) -> bool:
    """Whether the hand, from grasp to release, moves as a drawer, a door or a lid lets it."""
    positions_m = position_of(poses)
    turn_rad = (rotation_of(poses[-1]) * rotation_of(poses[0]).inv()).as_rotvec()
    has_turned = np.linalg.norm(turn_rad) > _LEAST_TURN_RAD
    if np.ptp(positions_m[:, 2]) < _LIFT_M:
        return bool(has_turned or np.linalg.norm(positions_m[-1] - positions_m[0]) > _LEAST_TRAVEL_M)
    return bool(has_turned) and _is_about_one_axis(poses)


def _is_about_one_axis(poses: Array) -> bool:
    """Whether some point of the hand's frame, as on a hinge, stays where it is throughout."""
    turns = (poses[:, :3, :3] - poses[0, :3, :3]).reshape(-1, 3)
    shifts_m = (position_of(poses) - position_of(poses[0])).ravel()
    pivot_m = np.linalg.lstsq(turns, -shifts_m, rcond=0.05)[0]
    return bool(np.sqrt(3 * np.mean((turns @ pivot_m + shifts_m) ** 2)) < _OFF_ARC_M)

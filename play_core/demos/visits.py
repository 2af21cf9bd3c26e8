"""Finds where a demo may be at work though its gripper does nothing: wiping, pouring, pushing or pressing."""

from itertools import pairwise

import numpy as np

from play_core.demos.trajectory import Trajectory
from play_core.demos.waypoints import Waypoint
from play_core.geometry.poses import Array, position_of, step_lengths_m

# For each sign of work: how far it must stand out, and how near its extreme the hand stays while at it.
_DIP_M = (0.025, 0.012)
_REACH_M = (0.04, 0.012)
_TIP_RAD = (0.5, 0.4)
# Whatever happens this near a grasp or a release, along the path, is part of that.
_OWN_M = 0.03


def find_visits(trajectory: Trajectory, waypoints: tuple[Waypoint, ...]) -> tuple[tuple[int, int], ...]:
    """The first and last rows of each stretch in which the hand dips, reaches out or tips, and comes back.

    A person's hesitation looks the same, so perception keeps only the visits that have something to work on.
    """
    poses = trajectory.base_from_tcp
    travelled_m = np.cumsum([0.0, *step_lengths_m(poses)])
    visits: list[tuple[int, int]] = []
    for start, end in pairwise([0, *(waypoint.index for waypoint in waypoints), len(poses) - 1]):
        for first, last in sorted((start + a, start + b) for a, b in _excursions(poses[start : end + 1])):
            if min(travelled_m[first] - travelled_m[start], travelled_m[end] - travelled_m[last]) < _OWN_M:
                continue
            if visits and first <= visits[-1][1]:
                visits[-1] = visits[-1][0], max(last, visits[-1][1])
            else:
                visits.append((first, last))
    return tuple(visits)


def tip_rad(poses: Array) -> Array:
    """How far something that was upright in the hand at the first pose is from upright at each."""
    up = poses[:, :3, :3] @ poses[0, 2, :3]
    return np.asarray(np.arccos(up[:, 2].clip(-1, 1)))


def _excursions(poses: Array) -> list[tuple[int, int]]:
    positions_m = position_of(poses)
    exact = _peaks(-positions_m[:, 2], *_DIP_M) + _peaks(tip_rad(poses), *_TIP_RAD)
    reaches = _peaks(np.linalg.norm(positions_m[:, :2] - positions_m[0, :2], axis=1), *_REACH_M)
    # The hand reaches out on its way to a dip too, and that way is no part of the work.
    return exact + [(a, b) for a, b in reaches if all(b < first or last < a for first, last in exact)]


def _peaks(signal: Array, prominence: float, near: float) -> list[tuple[int, int]]:
    # This import takes a second, and most processes never study a demo.
    from scipy.signal import find_peaks

    spans = []
    for peak in find_peaks(signal, prominence=prominence)[0]:
        away = np.flatnonzero(signal < signal[peak] - near)
        spans.append((int(away[away < peak][-1]) + 1, int(away[away > peak][0]) - 1))
    return spans

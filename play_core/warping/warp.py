"""Bends a demo's path so that it passes through new waypoint poses.

Each waypoint moves its surroundings rigidly. Between two waypoints the two motions are blended by the
distance travelled along the path, not by time, so a pause in the demo stays a pause.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from play_core.demos.trajectory import Trajectory
from play_core.geometry.poses import (
    Array,
    angle_between,
    bearing_rad,
    invert,
    make_pose,
    position_of,
    rotation_of,
    step_lengths_m,
)

# This much path either side of a waypoint moves rigidly with it, so that an approach keeps its line.
_RIGID_M = 0.13
# The path turns with an object only this near it: a turn must not swing the whole transit about.
_TURNING_M = 0.15
_METRES_PER_RADIAN = 0.1
# A turn about an axis this near the vertical can be made either way round.
_UPRIGHT_SHARE = 0.95
# Lets a stretch that does not move at all still blend, by time.
_METRES_PER_SECOND = 1e-4
_STEP_M, _STEP_RAD = 0.02, 0.08
# A warped path may always go this fast, and never that fast, whatever the demo's peak was.
_SPEED_RANGE_M_S = (0.15, 1.0)
_TURN_RANGE_RAD_S = (0.8, 2.0)


@dataclass(frozen=True, eq=False)
class Knot:
    """Row `index` of the demo must become the pose `target`, its surroundings turning by `turn`.

    With `is_rigid`, the whole path from the knot before turns with them.
    """

    index: int
    target: Array
    turn: Rotation
    is_rigid: bool = False


@dataclass(frozen=True, eq=False)
class WarpedPath:
    """`rows` (N,) says from which row of the demo, or between which two, each pose comes."""

    times_s: Array
    base_from_tcp: Array
    rows: Array


def warp(
    trajectory: Trajectory, knots: Sequence[Knot], *, by_projection: bool = False, wind_rad: float = 0.0
) -> WarpedPath:
    """Pass through knots whose indices rise from 0. After the last, the path moves with it.

    `by_projection` blends as Tether does, by each point's projection on the line between two waypoints.
    The wrist gets to each knot the way round that leaves it twisted by nearest to `wind_rad`.
    No stretch takes less time than in the demo, or passes the peak speeds of `_peak_speeds`.
    """
    blend = _Blend(trajectory, knots, by_projection, wind_rad)
    rows = np.arange(len(trajectory.times_s), dtype=float)
    steps_m, turns_rad = _steps(poses := blend.poses_at(rows))
    for _ in range(2):
        pieces = np.ceil(np.maximum(steps_m / _STEP_M, turns_rad / _STEP_RAD)).clip(min=1)
        if pieces.max() > 1:
            rows = np.interp(np.arange(pieces.sum() + 1), np.cumsum([0, *pieces]), rows)
            steps_m, turns_rad = _steps(poses := blend.poses_at(rows))
    speed_m_s, turn_rad_s = _peak_speeds(trajectory)
    demo_periods_s = np.diff(np.interp(rows, np.arange(len(trajectory.times_s)), trajectory.times_s))
    periods_s = np.maximum.reduce([demo_periods_s, steps_m / speed_m_s, turns_rad / turn_rad_s])
    return WarpedPath(np.cumsum([0.0, *periods_s]), poses, rows)


class _Blend:
    """The warped pose as a continuous function of the demo's row."""

    def __init__(
        self, trajectory: Trajectory, knots: Sequence[Knot], by_projection: bool, wind_rad: float
    ) -> None:
        poses = trajectory.base_from_tcp
        self._rows = np.arange(len(poses))
        self._positions_m = position_of(poses)
        shown = rotation_of(poses)
        self._rotations = Slerp(self._rows, shown)
        wound_rad = np.cumsum([0.0, *(shown[1:] * shown[:-1].inv()).as_rotvec()[:, 2]])
        self._knots = knots
        self._places = _places(trajectory, [knot.index for knot in knots], by_projection)
        # Rotation vectors are blended, not rotations, so that the wrist unwinds the way that it wound.
        self._turns_rad = np.zeros((len(knots), 3))
        for number, knot in enumerate(knots):
            before_rad, added_rad = self._turns_rad[number - 1], wind_rad - wound_rad[knot.index]
            self._turns_rad[number] = _turn_rad(poses, knot, before_rad, added_rad)

    def poses_at(self, rows: Array) -> Array:
        places = np.interp(rows, self._rows, self._places)
        weights = np.clip(1 - np.abs(places[:, None] - np.arange(len(self._knots))), 0, 1)
        positions_m = np.column_stack([np.interp(rows, self._rows, axis) for axis in self._positions_m.T])
        stretches = np.searchsorted([knot.index for knot in self._knots], rows)
        is_rigid = np.array([*(knot.is_rigid for knot in self._knots), False])[stretches]
        moved_m = np.stack([self._moved_with(knot, positions_m, is_rigid) for knot in self._knots], axis=1)
        rotations = Rotation.from_rotvec(weights @ self._turns_rad) * self._rotations(rows)
        return make_pose(np.einsum("nk,nki->ni", weights, moved_m), rotations)

    def _moved_with(self, knot: Knot, positions_m: Array, is_rigid: Array) -> Array:
        offsets_m = positions_m - self._positions_m[knot.index]
        near_m = (
            offsets_m * _TURNING_M / np.linalg.norm(offsets_m, axis=1, keepdims=True).clip(min=_TURNING_M)
        )
        near_m[is_rigid] = offsets_m[is_rigid]
        return np.asarray(position_of(knot.target) + knot.turn.apply(near_m) + offsets_m - near_m)


def _turn_rad(poses: Array, knot: Knot, before_rad: Array, added_rad: float) -> Array:
    """From the demo's orientation to the knot's, the way round that adds nearest to that twist of the wrist.

    A rigid stretch goes on as the turn before it did.
    """
    turn_rad = rotation_of(knot.target @ invert(poses[knot.index])).as_rotvec()
    angle_rad = float(np.linalg.norm(turn_rad))
    ways_rad = np.stack([turn_rad, turn_rad * (1 - 2 * np.pi / max(angle_rad, 1e-9))])
    if knot.is_rigid:
        return np.asarray(ways_rad[np.linalg.norm(ways_rad - before_rad, axis=1).argmin()])
    if abs(turn_rad[2]) <= _UPRIGHT_SHARE * angle_rad:
        return np.asarray(turn_rad)
    twists_rad = ways_rad[:, 2] - (bearing_rad(knot.target) - bearing_rad(poses[0]))
    return np.asarray(ways_rad[np.abs(twists_rad - added_rad).argmin()])


def _places(trajectory: Trajectory, indices: list[int], by_projection: bool) -> Array:
    """For each row, how far it is through the knots: 1.5 is half-way from the second to the third."""
    steps_m, turns_rad = _steps(trajectory.base_from_tcp)
    efforts_m = steps_m + _METRES_PER_RADIAN * turns_rad + _METRES_PER_SECOND * np.diff(trajectory.times_s)
    travelled_m = np.cumsum([0.0, *efforts_m])
    places = np.full(len(travelled_m), len(indices) - 1.0)
    for number, (first, last) in enumerate(itertools.pairwise(indices)):
        # In a demo of sparse keyframes, a grasp and its release may share a row.
        if first == last:
            continue
        along_m = travelled_m[first : last + 1] - travelled_m[first]
        rigid_m = min(_RIGID_M, along_m[-1] / 3)
        share = np.clip((along_m - rigid_m) / (along_m[-1] - 2 * rigid_m), 0, 1)
        share = share**2 * (3 - 2 * share)
        offsets_m = position_of(trajectory.base_from_tcp[first : last + 1]) - position_of(
            trajectory.base_from_tcp[first]
        )
        if by_projection and np.linalg.norm(offsets_m[-1]) > _STEP_M:
            share = np.clip(offsets_m @ offsets_m[-1] / (offsets_m[-1] @ offsets_m[-1]), 0, 1)
        places[first : last + 1] = number + share
    return places


def _steps(poses: Array) -> tuple[Array, Array]:
    return step_lengths_m(poses), angle_between(poses[:-1], poses[1:])


def _peak_speeds(trajectory: Trajectory) -> tuple[float, float]:
    steps_m, turns_rad = _steps(trajectory.base_from_tcp)
    periods_s = np.diff(trajectory.times_s)
    return (
        float(np.clip((steps_m / periods_s).max(), *_SPEED_RANGE_M_S)),
        float(np.clip((turns_rad / periods_s).max(), *_TURN_RANGE_RAD_S)),
    )

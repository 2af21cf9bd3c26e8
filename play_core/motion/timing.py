"""Times a joint path with TOPP-RA, no faster than the path's own timing, and samples it."""

from typing import Any

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import maximum_filter1d
from toppra.algorithm import TOPPRA
from toppra.constraint import DiscretizationType, JointAccelerationConstraint, LinearConstraint

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, step_lengths_m
from play_core.motion.clearance import Nearness
from play_core.motion.kinematics import Kinematics
from play_core.motion.path import JointPath
from play_core.motion.rates import PERIOD_S, RateLimits, at_rest, travel_m, turns_rad

# TOPP-RA holds limits only at its grid points, and smoothing shifts them a little.
_HEADROOM = 0.9
_SMOOTHING_PERIODS = 5
_MAX_STRETCH = 10.0
_TRIES = 5


class _PaceLimit(LinearConstraint):  # type: ignore[misc]
    """A cap on the rate of the path's parameter at each grid point."""

    def __init__(self, paces: Array) -> None:
        super().__init__()
        self._squares = np.stack([np.zeros_like(paces), paces**2], axis=1)

    def compute_constraint_params(self, *_: Any) -> tuple[Array | None, ...]:
        return None, None, None, None, None, None, self._squares


class _Geometry:
    """A path as TOPP-RA takes it."""

    def __init__(self, path: JointPath) -> None:
        self._path = path
        self.dof = path.controls_rad.shape[1]
        self.path_interval = path.times_s[[0, -1]]

    def __call__(self, times_s: Array, order: int = 0) -> Array:
        return self._path(times_s, order)


def sample(
    path: JointPath, nearness: Nearness, kinematics: Kinematics, limits: RateLimits, near_speed_m_s: float
) -> tuple[Array, Array]:
    """Joint targets a period apart, from rest to rest, within the limits, and which are near a surface.

    The first is the path's start. Smoothing acts on the path's parameter and not on the joints, so the
    targets stay on the checked path.
    """
    if len(path.times_s) == 1:
        return path.controls_rad, nearness.near
    progress = _fastest(path, _paces(path, nearness, kinematics, limits, near_speed_m_s), limits)
    duration_s = progress.x[-1]
    for _ in range(_TRIES):
        times_s = progress(np.linspace(0, progress.x[-1], int(np.ceil(duration_s / PERIOD_S)) + 1))
        times_s = np.pad(times_s, _SMOOTHING_PERIODS - 1, mode="edge")
        times_s = np.convolve(times_s, np.ones(_SMOOTHING_PERIODS) / _SMOOTHING_PERIODS, mode="valid")
        positions_rad, near = path(times_s), nearness.at(times_s)
        excess = limits.worst(at_rest(positions_rad), at_rest(near), nearness.corners_m)
        if excess is None:
            return positions_rad, near
        refusal = MotionRefused(excess.reason(float(path.chunk_time_s(at_rest(times_s)[excess.row]))))
        duration_s *= excess.stretch * 1.02
        if not duration_s < _MAX_STRETCH * (progress.x[-1] + 1):
            break
    raise refusal


def _paces(
    path: JointPath, nearness: Nearness, kinematics: Kinematics, limits: RateLimits, near_speed_m_s: float
) -> Array:
    """The share of the path's own speed that is allowed at each control point."""
    positions_rad = path(path.times_s)
    poses = kinematics.tcp_pose(positions_rad)
    steps = np.column_stack(
        [
            np.abs(np.diff(positions_rad, axis=0)),
            step_lengths_m(poses),
            np.linalg.norm(turns_rad(poses), axis=1),
        ]
    )
    near = nearness.at(path.times_s)
    near[np.searchsorted(path.times_s, nearness.times_s[nearness.near]).clip(max=len(near) - 1)] = True
    near = maximum_filter1d(near[:-1] | near[1:], 3)
    least_s = np.maximum(
        (steps / limits.bounds[0]).max(axis=1), near * travel_m(poses, nearness.corners_m) / near_speed_m_s
    )
    paces = np.pad(path.times_s[1] / np.maximum(least_s / _HEADROOM, path.times_s[1]), 1, mode="edge")
    return np.asarray(np.minimum(paces[:-1], paces[1:]))


def _fastest(path: JointPath, paces: Array, limits: RateLimits) -> CubicHermiteSpline:
    """The path's parameter against time."""
    bounds = _HEADROOM * limits.bounds[1, :-2]
    acceleration = JointAccelerationConstraint(
        np.stack([-bounds, bounds], axis=1), DiscretizationType.Interpolation
    )
    solver = TOPPRA([_PaceLimit(paces), acceleration], _Geometry(path), path.times_s, solver_wrapper="seidel")
    paces = solver.compute_parameterization(0, 0)[1]
    if paces is None or not (paces[:-1] + paces[1:] > 0).all():
        raise MotionRefused(
            f"no timing keeps the motion from {path.chunk_times_s[0]:.2f} s within the limits"
        )
    times_s = np.append(0.0, np.cumsum(2 * np.diff(path.times_s) / (paces[:-1] + paces[1:])))
    return CubicHermiteSpline(times_s, path.times_s, paces)

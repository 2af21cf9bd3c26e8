"""A trajectory goal as joint_trajectory_controller would follow it, checked as that never does."""

from typing import Any

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from play_core.geometry.poses import Array
from play_core.motion.limits import Limits
from play_core.sensing import ArmState
from play_nodes.convert import time_from_msg

VIOLATIONS = ("form", "position", "velocity", "acceleration", "start")
LATE = "late"
"""A goal that came after its stamp, when the arm had gone another way. That is the machine's fault."""

# How far from the arm's own course a goal may begin: with no time to get there, and with any.
_STEP_RAD = 0.01
_AWAY_RAD = 0.035


class Refusal(Exception):
    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Trajectory:
    """Cubics from the measured state at `state_s` through the goal's points. Raises Refusal.

    A goal without a stamp starts at `now_s`. All are Unix times.
    """

    def __init__(
        self,
        message: Any,
        joints: tuple[str, ...],
        limits: Limits,
        state: ArmState,
        state_s: float,
        now_s: float,
    ) -> None:
        times_s, positions_rad, velocities_rad_s = _rows(message, joints)
        _check_limits(times_s, positions_rad, velocities_rad_s, limits)
        stamp_s = time_from_msg(message.header.stamp)
        self.start_s = stamp_s or now_s
        self.end_s = self.start_s + float(times_s[-1])
        begin_s = state_s - self.start_s if stamp_s else 0.0
        if (lead_in_s := times_s[0] - begin_s) > 1e-6:
            coasted_rad = state.positions_rad + lead_in_s * (state.velocities_rad_s + velocities_rad_s[0]) / 2
            allowed_rad = _STEP_RAD + np.multiply(limits.acceleration_rad_s2, lead_in_s**2 / 6)
            _require("start", positions_rad[0] - coasted_rad, np.minimum(allowed_rad, _AWAY_RAD))
            times_s = np.append(begin_s, times_s)
            positions_rad = np.vstack([state.positions_rad, positions_rad])
            velocities_rad_s = np.vstack([state.velocities_rad_s, velocities_rad_s])
        if times_s[-1] <= begin_s or len(times_s) < 2:
            raise Refusal(LATE if stamp_s else "form", "it ends in the past")
        self._spline = CubicHermiteSpline(times_s, positions_rad, velocities_rad_s)
        _require(LATE if stamp_s else "start", self._spline(begin_s) - state.positions_rad, _STEP_RAD)

    def at(self, time_s: Array) -> tuple[Array, Array]:
        """Positions and velocities."""
        elapsed_s = np.clip(time_s - self.start_s, self._spline.x[0], self._spline.x[-1])
        return self._spline(elapsed_s), self._spline(elapsed_s, 1)


def _rows(message: Any, joints: tuple[str, ...]) -> tuple[Array, Array, Array]:
    names, points = list(message.joint_names), message.points
    if sorted(names) != sorted(joints):
        raise Refusal("form", f"its joints are not {', '.join(joints)}")
    if not points or any(not len(point.positions) == len(point.velocities) == len(names) for point in points):
        raise Refusal("form", "it needs points, each with a position and a velocity for every joint")
    order = [names.index(name) for name in joints]
    times_s = np.array([time_from_msg(point.time_from_start) for point in points])
    positions_rad = np.array([point.positions for point in points])[:, order]
    velocities_rad_s = np.array([point.velocities for point in points])[:, order]
    if (np.diff(times_s) <= 0).any() or not np.isfinite([positions_rad, velocities_rad_s]).all():
        raise Refusal("form", "its times do not rise, or a number is not finite")
    return times_s, positions_rad, velocities_rad_s


def _check_limits(times_s: Array, positions_rad: Array, velocities_rad_s: Array, limits: Limits) -> None:
    """A cubic's acceleration is greatest at an end. Its position and speed are also taken in between."""
    steps_s = np.diff(times_s)[:, None]
    mean_rad_s = np.diff(positions_rad, axis=0) / steps_s
    first, second = velocities_rad_s[:-1], velocities_rad_s[1:]
    middle_rad = positions_rad[:-1] + steps_s * (mean_rad_s / 2 + (first - second) / 8)
    lower_rad, upper_rad = np.array(limits.lower_rad), np.array(limits.upper_rad)
    from_centre_rad = np.vstack([positions_rad, middle_rad]) - (lower_rad + upper_rad) / 2
    _require("position", from_centre_rad, (upper_rad - lower_rad) / 2)
    middle_rad_s = 1.5 * mean_rad_s - (first + second) / 4
    _require("velocity", np.vstack([velocities_rad_s, middle_rad_s]), limits.velocity_rad_s)
    _require("velocity", velocities_rad_s[-1], float(np.finfo(np.float32).eps))
    for near, far in ((first, second), (second, first)):
        _require("acceleration", (6 * mean_rad_s - 4 * near - 2 * far) / steps_s, limits.acceleration_rad_s2)


def _require(kind: str, values: Array, bounds: Any) -> None:
    excess = np.atleast_2d(np.abs(values) - bounds).max(axis=0, initial=0.0)
    if excess.max() > 0:
        raise Refusal(kind, f"joint {excess.argmax() + 1} is beyond the {kind} limit by {excess.max():.3g}")

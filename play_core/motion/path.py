"""A smooth joint path: the geometry of a motion, which is checked before it is timed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, angle_between
from play_core.motion.kinematics import Kinematics
from play_core.motion.strokes import Stroke, distance_between

_REACHED_M = 0.002
_REACHED_RAD = 0.02


@dataclass(frozen=True, eq=False)
class JointPath:
    """A cubic B-spline from the first of `controls_rad` to the last, which never leaves their range.

    Its parameter is a time: `times_s`, evenly spaced from 0, is the fastest that it may be followed.
    """

    times_s: Array
    chunk_times_s: Array
    controls_rad: Array

    def __call__(self, times_s: Array, order: int = 0) -> Array:
        """Joint positions, or their derivative of that order."""
        return np.asarray(self._spline(times_s, order))

    def chunk_time_s(self, times_s: Array) -> Array:
        return np.asarray(np.interp(times_s, self.times_s, self.chunk_times_s))

    @cached_property
    def _spline(self) -> BSpline:
        # Mirroring a control point through each end makes the spline pass through the ends.
        controls_rad = np.pad(self.controls_rad, ((1, 1), (0, 0)), mode="reflect", reflect_type="odd")
        if len(self.times_s) == 1:
            return BSpline(np.arange(-3.0, 5.0), np.repeat(self.controls_rad, 4, axis=0), 3)
        return BSpline(np.arange(-3, len(self.times_s) + 3) * self.times_s[1], controls_rad, 3)


def solve(stroke: Stroke, start_rad: Array, kinematics: Kinematics, margin_rad: float) -> JointPath:
    """The joint path along an evenly timed stroke that begins at `start_rad`. Raises MotionRefused."""
    controls_rad = np.vstack([start_rad, kinematics.solve_path(start_rad, stroke.base_from_tcp[1:])])
    check_positions(controls_rad, stroke.chunk_times_s, kinematics, margin_rad)
    reached, wanted = kinematics.tcp_pose(controls_rad), stroke.base_from_tcp[: len(controls_rad)]
    miss_m, miss_rad = distance_between(reached, wanted), angle_between(reached, wanted)
    good = (miss_m <= _REACHED_M) & (miss_rad <= _REACHED_RAD)
    if len(controls_rad) < len(stroke.times_s):
        good[-1] = False
    if not good.all():
        knot = good.argmin()
        raise MotionRefused(
            f"the pose at {stroke.chunk_times_s[knot]:.2f} s is out of reach: "
            f"the hand misses it by {miss_m[knot] * 1000:.1f} mm and {miss_rad[knot]:.3f} rad"
        )
    return JointPath(stroke.times_s, stroke.chunk_times_s, controls_rad)


def check_positions(positions_rad: Array, times_s: Array, kinematics: Kinematics, margin_rad: float) -> None:
    """Refuse joint positions within the margin of a limit. A joint that starts there may only leave."""
    limits = kinematics.limits
    lower_rad = np.clip(positions_rad[0] - 1e-9, limits.lower_rad, np.add(limits.lower_rad, margin_rad))
    upper_rad = np.clip(positions_rad[0] + 1e-9, np.subtract(limits.upper_rad, margin_rad), limits.upper_rad)
    for row, joint in np.argwhere(~((positions_rad >= lower_rad) & (positions_rad <= upper_rad)))[:1]:
        raise MotionRefused(
            f"{kinematics.joint_names[joint]} would be at {positions_rad[row, joint]:.3f} rad "
            f"at {times_s[row]:.2f} s, outside {lower_rad[joint]:.3f} to {upper_rad[joint]:.3f}"
        )

"""Checks a whole path against the robot's limits before any of it is sent."""

from collections.abc import Sequence

import numpy as np

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array
from play_core.motion.limits import Limits
from play_core.motion.rates import PERIOD_S, at_rest
from play_rigs.franka.bounds import FR3, JOINTS, Bounds

# The robot also holds its measured speed, which overshoots a little, to the limit near a stop.
_NEAR_STOP_SHARE = 0.9
_ROUNDING = 1 + 1e-6


def bounds_of(limits: Limits) -> tuple[Bounds, ...]:
    """The tighter of a robot file's limits and the FR3's, since pylibfranka speaks to no other arm."""
    return tuple(
        fr3._replace(
            lower_rad=max(fr3.lower_rad, limits.lower_rad[joint]),
            upper_rad=min(fr3.upper_rad, limits.upper_rad[joint]),
            speed_rad_s=min(fr3.speed_rad_s, limits.velocity_rad_s[joint]),
            acceleration_rad_s2=min(fr3.acceleration_rad_s2, limits.acceleration_rad_s2[joint]),
            jerk_rad_s3=min(fr3.jerk_rad_s3, limits.jerk_rad_s3[joint]),
        )
        for joint, fr3 in enumerate(FR3)
    )


def check_path(path_rad: Array, bounds: Sequence[Bounds]) -> None:
    """Raise MotionRefused unless the B-spline of these rows, from rest to rest, is within the bounds.

    Each derivative of that spline is a weighted mean of neighbouring differences of the rows.
    """
    if path_rad.ndim != 2 or path_rad.shape[1] != JOINTS or not len(path_rad):
        raise MotionRefused(f"a path needs rows of {JOINTS} joint targets, not the shape {path_rad.shape}")
    if not np.isfinite(path_rad).all():
        raise MotionRefused("the path has a joint target that is not finite")
    lower, upper, speed, acceleration, jerk, lower_stop, upper_stop, stopping, offset = np.array(bounds).T
    for row, joint in np.argwhere((path_rad < lower) | (path_rad > upper))[:1]:
        raise MotionRefused(
            f"joint {joint + 1} would be at {path_rad[row, joint]:.3f} rad at {row * PERIOD_S:.2f} s, "
            f"outside the robot's {lower[joint]:g} to {upper[joint]:g}"
        )
    rows_rad = at_rest(path_rad)
    rates = [np.diff(rows_rad, order, axis=0) / PERIOD_S**order for order in (1, 2, 3)]
    # A row's speed is still felt two rows on.
    ahead_rad = rows_rad[1:] + rates[0] * PERIOD_S
    room_rad = np.where(rates[0] > 0, upper_stop - ahead_rad, ahead_rad - lower_stop).clip(min=0)
    near_stop = _NEAR_STOP_SHARE * (np.sqrt(2 * stopping * room_rad) - offset).clip(min=0)
    for name, unit, values, limits in (
        ("speed", "rad/s", rates[0], speed),
        ("speed so near its stop", "rad/s", rates[0], near_stop),
        ("acceleration", "rad/s²", rates[1], acceleration),
        ("jerk", "rad/s³", rates[2], jerk),
    ):
        allowed = np.broadcast_to(limits, values.shape)
        for row, joint in np.argwhere(np.abs(values) > allowed * _ROUNDING)[:1]:
            raise MotionRefused(
                f"joint {joint + 1}'s {name} would be {abs(values[row, joint]):.3g} {unit} at "
                f"{max(row - 1, 0) * PERIOD_S:.2f} s; the robot allows {allowed[row, joint]:.3g}"
            )


def shared_rows(first_rad: Array, second_rad: Array) -> int:
    """How many rows two paths have in common from their start."""
    count = min(len(first_rad), len(second_rad))
    differing = np.flatnonzero((first_rad[:count] != second_rad[:count]).any(axis=1))
    return int(differing[0]) if len(differing) else count

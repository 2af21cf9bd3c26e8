"""Judges the targets that the server applied as Franka's documentation says that the robot does.

It shares nothing with the driver: its limits come from the URDF that franka-sim serves.
"""

import xml.etree.ElementTree as ET
from typing import Any

import numpy as np

_TICK_S = 0.001
_ACCELERATION_RAD_S2, _JERK_RAD_S3 = 10.0, 5000.0


def audit(motions: list[dict[str, Any]], urdf: str) -> dict[str, Any]:
    """Counts of ticks outside the limits, and the highest share of each limit that was used.

    A motion starts from rest at the robot's own target. One that its client ended must end at rest.
    """
    joints = [joint for joint in ET.fromstring(urdf).findall("joint") if joint.get("type") == "revolute"]

    def column(tag: str, name: str) -> Any:
        return np.array([float(next(joint.iter(tag)).attrib[name]) for joint in joints])

    lower, upper, fastest = (column("limit", name) for name in ("lower", "upper", "velocity"))
    stopping, offset = (
        column("position_based_velocity_limits", name) for name in ("deceleration_limit", "velocity_offset")
    )
    violations = discontinuities = 0
    peaks = np.zeros(3)
    for motion in motions:
        rows = motion["targets_rad"]
        positions = np.array([motion["start_rad"]] * 3 + rows + rows[-1:] * (3 if motion["finished"] else 0))
        speed, acceleration, jerk = (np.diff(positions, n, axis=0)[3 - n :] / _TICK_S**n for n in (1, 2, 3))
        positions = positions[3:]
        room = np.where(speed > 0, upper - positions, positions - lower).clip(min=0)
        allowed = (np.sqrt(2 * stopping * room) - offset).clip(1e-3, fastest)
        shares = np.abs([speed / allowed, acceleration / _ACCELERATION_RAD_S2, jerk / _JERK_RAD_S3])
        is_within = (shares[0] <= 1) & (positions >= lower) & (positions <= upper)
        violations += int((~is_within).any(axis=1).sum())
        discontinuities += int((~(shares[1:] <= 1)).any(axis=(0, 2)).sum())
        peaks = np.maximum(peaks, shares.max(axis=(1, 2), initial=0))
    return {
        "limit_violations": violations,
        "discontinuities": discontinuities,
        "peak_speed_share": peaks[0],
        "peak_acceleration_share": peaks[1],
        "peak_jerk_share": peaks[2],
    }

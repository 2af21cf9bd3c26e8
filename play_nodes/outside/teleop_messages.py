"""Reads a pose or a gripper's opening out of whatever message a teleoperation publishes.

Messages are told apart by their fields, so a lab's own types work if they wrap a usual one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose
from play_rigs.robot import Robot


def pose_in(message: Any) -> Array | None:
    """The pose of a Pose or Transform, however it is wrapped; NaN if that is none. None for other types."""
    for position, rotation in (("position", "orientation"), ("translation", "rotation")):
        if hasattr(message, rotation) and hasattr(message, position):
            point, turn = getattr(message, position), getattr(message, rotation)
            quaternion = np.array([turn.x, turn.y, turn.z, turn.w])
            if not abs(np.linalg.norm(quaternion) - 1) < 0.1:
                return np.full((4, 4), np.nan)
            return make_pose([point.x, point.y, point.z], Rotation.from_quat(quaternion))
    for field in ("pose", "transform"):
        if hasattr(message, field):
            return pose_in(getattr(message, field))
    return None


def joints_in(message: Any) -> tuple[Sequence[str], Sequence[float]] | None:
    """The names, if it gives any, and positions in a message of joints. None for other types."""
    if hasattr(message, "name") and hasattr(message, "position"):
        return message.name, message.position
    if hasattr(message, "joint_names") and hasattr(message, "points"):
        return message.joint_names, getattr(message.points[-1], "positions", ()) if message.points else ()
    if hasattr(message, "positions"):
        return (), message.positions
    if hasattr(message, "layout") and hasattr(message, "data"):
        return (), message.data
    return None


def positions_of(wanted: Sequence[str], names: Sequence[str], positions: Sequence[float]) -> Array | None:
    """Those joints' positions, if all are there. A leader arm may name its joints with another prefix."""
    if not names:
        return np.array(positions[: len(wanted)], float) if 0 <= len(positions) - len(wanted) <= 2 else None
    given = dict(zip(names, positions, strict=False))
    found = []
    for name in wanted:
        ending = name.partition("_")[2] or name
        alike = [other for other in given if other == ending or other.endswith(f"_{ending}")]
        if name not in given:
            alike = [other for other in alike if ("finger" in other) == ("finger" in name)]
            if len(alike) != 1:
                return None
        found.append(given[name if name in given else alike[0]])
    return np.array(found, float)


def holds_width(message: Any) -> bool:
    return joints_in(message) is not None or _number_in(message) is not None


def width_in(message: Any, robot: Robot, value_range: tuple[float, float] | None) -> float | None:
    """The opening in metres, or None if this message says nothing of it.

    Args:
        value_range: The topic's values when open and when closed, if they are not metres. A Bool is true
            when closed, unless this says otherwise.
    """
    joints = joints_in(message)
    value, fingers = (_number_in(message), 1) if joints is None else _gripper_joint(*joints, robot)
    if value is None:
        return None
    if isinstance(value, bool):
        value_range = value_range or (0.0, 1.0)
    if value_range is None:
        return float(np.clip(value * fingers, 0, robot.max_opening_m))
    opened, closed = value_range
    return float(np.clip((value - closed) / (opened - closed), 0, 1)) * robot.max_opening_m


def _gripper_joint(
    names: Sequence[str], positions: Sequence[float], robot: Robot
) -> tuple[float | None, int]:
    """Its position, and how many times that goes into the opening."""
    if names and (found := positions_of(robot.finger_joint_names[:1], names, positions)) is not None:
        return float(found[0]), len(robot.finger_joint_names)
    # A leader arm's trigger is by itself, or comes after the arm's joints.
    return float(positions[-1]) if len(positions) in (1, len(robot.joint_names) + 1) else None, 1


def _number_in(message: Any) -> float | None:
    values = (getattr(message, field, None) for field in ("data", "position", "width"))
    return next((value for value in values if isinstance(value, int | float)), None)

"""A hand's file, and the wrist that carries it."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from play_core.files import Section
from play_core.geometry.poses import Array

PERIOD_S = 0.1
WRIST_JOINTS = ("wrist_x", "wrist_y", "wrist_z", "wrist_roll", "wrist_pitch", "wrist_yaw")
"""They place the grasp frame, in metres over the table and then in radians, each turn after the last."""
WRIST_LIMITS = np.array([(-0.4, -0.4, 0.0, -0.8, -0.8, -1.5), (0.4, 0.4, 0.4, 0.8, 0.8, 1.5)])


class Hand(Section):
    """`config/hands/allegro.yaml` is the example.

    Attributes:
        tip_links: The thumb's first.
        grasp_position_m: With `grasp_xyzw`, the frame amid the fingertips in the root link. Its z is up.
        postures_rad: For each joint: open, half shut and shut.
        joints_digest: Of where the URDF's joints are. Loading fills it in.
    """

    format_version: Literal[1]
    urdf: str
    tip_links: tuple[str, ...] = Field(min_length=2)
    grasp_position_m: tuple[float, float, float]
    grasp_xyzw: tuple[float, float, float, float]
    stiffness_nm_rad: Annotated[float, Field(gt=0, le=10)]
    torque_nm: PositiveFloat
    postures_rad: dict[str, tuple[float, float, float]] = Field(min_length=1)
    joints_digest: str = ""

    @property
    def joint_names(self) -> tuple[str, ...]:
        return (*WRIST_JOINTS, *self.postures_rad)


def grasp_pose(joints: Array) -> Array:
    """SciPy would take ten times as long, at every step."""
    (sx, sy, sz), (cx, cy, cz) = np.sin(joints[3:6]).tolist(), np.cos(joints[3:6]).tolist()
    return np.array(
        [
            (cy * cz, -cy * sz, sy, joints[0]),
            (cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy, joints[1]),
            (sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy, joints[2]),
            (0.0, 0.0, 0.0, 1.0),
        ]
    )

"""The `safety` section of a rig's file. docs/safety.md explains each setting."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from play_core.files import Section
from play_core.motion.kinematics import MAX_SELF_CLEARANCE_M

Share = Annotated[float, Field(gt=0, le=1)]


class Box(Section):
    """A box along the axes of its frame, from one corner to the opposite one."""

    name: str
    lower_m: tuple[float, float, float]
    upper_m: tuple[float, float, float]

    @model_validator(mode="after")
    def _check_corners(self) -> "Box":
        if any(lower >= upper for lower, upper in zip(self.lower_m, self.upper_m, strict=True)):
            raise ValueError("each of lower_m must be below the same axis of upper_m")
        return self


class SafetySettings(Section):
    """Shares are fractions of the robot's own limits.

    `keep_out` is in the base frame, and `hand_attachments` in the frame between the fingertips.
    """

    velocity_share: Share
    acceleration_share: Share
    braking_share: Share
    jerk_share: Share
    joint_margin_rad: NonNegativeFloat
    max_speed_m_s: PositiveFloat
    park_speed_m_s: PositiveFloat
    max_chunk_s: PositiveFloat

    start_tolerance_m: PositiveFloat
    start_tolerance_rad: PositiveFloat
    max_joint_offset_rad: PositiveFloat
    max_tracking_error_rad: PositiveFloat
    max_contact_force_n: PositiveFloat
    grasp_force_n: PositiveFloat
    empty_width_m: PositiveFloat

    self_clearance_m: Annotated[float, Field(gt=0, le=MAX_SELF_CLEARANCE_M)]
    arm_clearance_m: PositiveFloat
    near_distance_m: PositiveFloat
    near_speed_m_s: PositiveFloat
    # A fingertip is about 15 mm thick, so no point is ever much deeper inside one than this.
    hand_penetration_m: Annotated[float, Field(ge=0, le=0.005)]
    load_penetration_m: NonNegativeFloat
    keep_out: tuple[Box, ...]
    hand_attachments: tuple[Box, ...]

    max_scene_age_s: PositiveFloat
    voxel_m: Annotated[float, Field(ge=0.001, le=0.01)]
    robot_margin_m: PositiveFloat

    block_s: Annotated[float, Field(ge=0.01, le=1)]
    near_block_s: Annotated[float, Field(ge=0.01, le=1)]
    replace_lead_s: NonNegativeFloat

    @model_validator(mode="after")
    def _check_order(self) -> "SafetySettings":
        if self.braking_share <= self.acceleration_share:
            raise ValueError("braking_share must be above acceleration_share, to leave room to brake")
        if self.max_joint_offset_rad > self.max_tracking_error_rad:
            raise ValueError("max_joint_offset_rad must not be above max_tracking_error_rad")
        return self

"""One entry in the `cameras` section of a real rig. docs/cameras.md explains each field."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from play_core.files import Section
from play_rigs.hardware.ros_name import RosName

_OF_DRIVER = {
    "realsense": (
        "serial", "recording", "width", "height", "rate_hz", "depth", "depth_width", "depth_height",
        "warm_up_frames",
    ),
    "ros": (
        "color_topic", "depth_topic", "info_topic", "depth_info_topic", "rectified", "depth_unit_m",
        "depth_is_registered", "stamps",
    ),
}  # fmt: skip


class CameraSettings(Section):
    """`calibration` is the file that says where the camera is, and `intrinsics` replaces the camera's own."""

    driver: Literal["realsense", "ros"]
    mount: Literal["base", "tcp"] = "base"
    pose_from: Literal["file", "tf"] = "file"
    calibration: Path | None = None
    intrinsics: Path | None = None
    optical_frame: str | None = None

    max_skew_s: float = Field(default=0.05, gt=0, le=5)
    max_latency_s: float = Field(default=0.5, gt=0, le=10)
    timeout_s: float = Field(default=5.0, gt=0, le=300)
    start_timeout_s: float = Field(default=20.0, gt=0, le=300)
    frozen_frames: int = Field(default=15, ge=0, le=1000)

    serial: str | None = None
    recording: Path | None = None
    width: int = Field(default=640, ge=16, le=8192)
    height: int = Field(default=480, ge=16, le=8192)
    rate_hz: int = Field(default=30, ge=1, le=300)
    depth: bool = True
    depth_width: int | None = Field(default=None, ge=16, le=8192)
    depth_height: int | None = Field(default=None, ge=16, le=8192)
    warm_up_frames: int = Field(default=30, ge=0, le=300)

    color_topic: RosName | None = None
    depth_topic: RosName | None = None
    info_topic: RosName | None = None
    depth_info_topic: RosName | None = None
    rectified: bool | None = None
    depth_unit_m: PositiveFloat | None = None
    depth_is_registered: bool = False
    stamps: Literal["camera", "arrival"] = "camera"

    @field_validator("serial")
    @classmethod
    def _bare_serial(cls, serial: str | None) -> str | None:
        """realsense-ros has its users put an underscore first, to keep a serial from being a number."""
        if serial is not None and not re.fullmatch(r"[0-9A-Za-z]+", serial := serial.strip().lstrip("_")):
            raise ValueError("must be the letters and digits that `rs-enumerate-devices -s` prints")
        return serial

    @model_validator(mode="after")
    def _check(self) -> Self:
        other = "ros" if self.driver == "realsense" else "realsense"
        for name in _OF_DRIVER[other]:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name}: is only for `driver: {other}`; remove it")
        if self.driver == "ros" and not self.color_topic:
            raise ValueError("color_topic: is missing; add the image's topic, from `ros2 topic list`")
        if self.driver == "realsense" and self.pose_from == "tf" and not self.optical_frame:
            raise ValueError("optical_frame: is missing; name the colour image's frame in TF")
        if (self.depth_width is None) != (self.depth_height is None):
            raise ValueError("needs both depth_width and depth_height, or neither")
        return self

    @property
    def needs_ros(self) -> bool:
        return self.driver == "ros" or self.pose_from == "tf"

    def placed(self, name: str, folder: Path) -> Self:
        """With whole paths, for the camera of that name in a rig file in that folder."""
        paths: dict[str, Any] = {
            "calibration": self.calibration or Path("calibration", f"{name}.yaml"),
            "intrinsics": self.intrinsics,
            "recording": self.recording,
        }
        return self.model_copy(
            update={field: folder / path.expanduser() for field, path in paths.items() if path}
        )

"""A camera's YAML file: a ROS calibration file, plus `pose_in_base` and `depth_unit_m`."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

from play_core.calibration.intrinsics import ros_fields
from play_core.calibration.mounting import PoseFields, pose_fields
from play_core.demos.images import DEPTH_UNIT_M
from play_core.files import Section
from play_core.geometry.camera import Camera
from play_core.geometry.lens import Lens


class _Matrix(Section):
    model_config = ConfigDict(extra="ignore")
    data: list[float]


class Calibration(Section):
    """Calibration tools add keys of their own, so unknown ones pass unless they look like one of ours."""

    model_config = ConfigDict(extra="ignore")

    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant", "none", ""] = "plumb_bob"
    distortion_coefficients: _Matrix = Field(default_factory=lambda: _Matrix(data=[]))
    depth_unit_m: PositiveFloat = DEPTH_UNIT_M
    pose_in_base: PoseFields

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspelt_unit(cls, content: dict[str, Any]) -> dict[str, Any]:
        for key in content:
            if str(key).lower() != "depth_unit_m" and re.match(
                r"depth[_ ]?(unit|scale)", str(key), re.IGNORECASE
            ):
                raise ValueError(f"{key}: unknown setting; did you mean depth_unit_m?")
        return content

    @model_validator(mode="after")
    def _check(self) -> "Calibration":
        self.lens()
        return self

    def lens(self) -> Lens:
        matrix, coefficients = np.array(self.camera_matrix.data), np.array(self.distortion_coefficients.data)
        return Lens(self.image_width, self.image_height, matrix, self.distortion_model, coefficients)

    def camera(self) -> Camera:
        """The pinhole camera of the undistorted image."""
        return Camera(self.image_width, self.image_height, self.lens().matrix, self.pose_in_base.pose())


def write_calibration(path: Path, camera: Camera) -> None:
    content = ros_fields(Lens.pinhole(camera.width, camera.height, camera.matrix), path.stem) | {
        "depth_unit_m": DEPTH_UNIT_M,
        "pose_in_base": pose_fields(camera.base_from_camera),
    }
    path.write_text(yaml.safe_dump(content, sort_keys=False, default_flow_style=None), encoding="utf-8")

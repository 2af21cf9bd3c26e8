"""A camera's YAML file: a ROS calibration file, plus `pose_in_base` and `depth_unit_m`."""

import re
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml
from pydantic import ConfigDict, Field, PositiveFloat, PositiveInt, model_validator
from scipy.spatial.transform import Rotation

from play_core.demos.images import DEPTH_UNIT_M
from play_core.files import Section
from play_core.geometry.camera import Camera
from play_core.geometry.poses import make_pose, rotation_of

_COEFFICIENT_COUNTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
# No tabletop camera stands this far from the robot: such a translation is in millimetres.
_FARTHEST_CAMERA_M = 20.0


class _Matrix(Section):
    model_config = ConfigDict(extra="ignore")
    data: list[float]


class _Vector(Section):
    x: float
    y: float
    z: float


class _Quaternion(_Vector):
    w: float


class _Pose(Section):
    translation: _Vector
    rotation: _Quaternion

    @model_validator(mode="after")
    def _check(self) -> "_Pose":
        if abs(np.linalg.norm(list(self.rotation.model_dump().values())) - 1) > 0.02:
            raise ValueError("rotation is not a unit quaternion; give its x, y, z and w")
        if np.linalg.norm(list(self.translation.model_dump().values())) > _FARTHEST_CAMERA_M:
            raise ValueError("translation is too far from the robot; give it in metres")
        return self


class Calibration(Section):
    """Calibration tools add keys of their own, so unknown ones pass unless they look like one of ours."""

    model_config = ConfigDict(extra="ignore")

    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial", "equidistant", "none", ""] = "plumb_bob"
    distortion_coefficients: _Matrix = Field(default_factory=lambda: _Matrix(data=[]))
    depth_unit_m: PositiveFloat = DEPTH_UNIT_M
    pose_in_base: _Pose

    @model_validator(mode="before")
    @classmethod
    def _refuse_misspelt_unit(cls, content: dict[str, Any]) -> dict[str, Any]:
        for key in content:
            if key != "depth_unit_m" and re.match(r"depth[_ ]?(unit|scale)", str(key), re.IGNORECASE):
                raise ValueError(f"{key}: unknown setting; did you mean depth_unit_m?")
        return content

    @model_validator(mode="after")
    def _check(self) -> "Calibration":
        k = self.camera_matrix.data
        if len(k) != 9 or k[0] <= 0 or k[4] <= 0 or k[6:] != [0, 0, 1]:
            raise ValueError("camera_matrix: data must be fx 0 cx 0 fy cy 0 0 1; calibrate the camera")
        if not (0 < k[2] < self.image_width and 0 < k[5] < self.image_height):
            raise ValueError("camera_matrix: its centre is outside the image; calibrate at this image size")
        counts = _COEFFICIENT_COUNTS.get(self.distortion_model, ())
        if self.is_distorted and len(self.distortion_coefficients.data) not in counts:
            raise ValueError("distortion_coefficients: their number does not fit distortion_model")
        return self

    @property
    def is_distorted(self) -> bool:
        return self.distortion_model == "equidistant" or any(self.distortion_coefficients.data)

    def camera(self) -> Camera:
        """The pinhole camera of the undistorted image."""
        translation, rotation = (list(part.values()) for part in self.pose_in_base.model_dump().values())
        pose = make_pose(translation, Rotation.from_quat(rotation))
        return Camera(self.image_width, self.image_height, np.reshape(self.camera_matrix.data, (3, 3)), pose)


def write_calibration(path: Path, camera: Camera) -> None:
    def matrix(values: Any) -> dict[str, Any]:
        return {"rows": values.shape[0], "cols": values.shape[1], "data": values.ravel().tolist()}

    content = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_name": path.stem,
        "camera_matrix": matrix(camera.matrix),
        "distortion_model": "plumb_bob",
        "distortion_coefficients": matrix(np.zeros((1, 5))),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(camera.matrix @ np.eye(3, 4)),
        "depth_unit_m": DEPTH_UNIT_M,
        "pose_in_base": {
            "translation": dict(zip("xyz", camera.position_m.tolist(), strict=True)),
            "rotation": dict(
                zip("xyzw", rotation_of(camera.base_from_camera).as_quat().tolist(), strict=True)
            ),
        },
    }
    path.write_text(yaml.safe_dump(content, sort_keys=False, default_flow_style=None), encoding="utf-8")

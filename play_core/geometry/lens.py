"""A camera's intrinsics with its distortion, as in a ROS calibration file."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from play_core.geometry.poses import Array

_COEFFICIENT_COUNTS = {
    "plumb_bob": (4, 5),
    "rational_polynomial": (8, 12, 14),
    "equidistant": (4,),
    "none": (),
    "": (),
}


@dataclass(frozen=True, eq=False)
class Lens:
    """Describes the raw image. The undistorted image has the same size and `matrix`.

    Raises ValueError, in the terms of a ROS calibration file, for values that no camera has.
    """

    width: int
    height: int
    matrix: Array
    model: str
    coefficients: Array

    def __post_init__(self) -> None:
        k, coefficients = np.array(self.matrix, float).ravel(), np.array(self.coefficients, float).ravel()
        if len(k) != 9 or not (
            np.isfinite(k).all() and k[0] > 0 and k[4] > 0 and k[6:].tolist() == [0, 0, 1]
        ):
            raise ValueError("camera_matrix: data must be fx 0 cx 0 fy cy 0 0 1; calibrate the camera")
        if not (0 < k[2] < self.width and 0 < k[5] < self.height):
            raise ValueError("camera_matrix: its centre is outside the image; calibrate at this image size")
        if self.model not in _COEFFICIENT_COUNTS:
            raise ValueError(
                f"distortion_model: {self.model!r:.40} is unknown; use plumb_bob, rational_polynomial "
                "or equidistant"
            )
        object.__setattr__(self, "matrix", k.reshape(3, 3))
        object.__setattr__(self, "coefficients", coefficients)
        if not np.isfinite(coefficients).all():
            raise ValueError("distortion_coefficients: must be finite numbers; calibrate the camera")
        if self.is_distorted and len(coefficients) not in _COEFFICIENT_COUNTS[self.model]:
            raise ValueError("distortion_coefficients: their number does not fit distortion_model")

    @classmethod
    def pinhole(cls, width: int, height: int, matrix: Array) -> "Lens":
        return cls(width, height, matrix, "plumb_bob", np.zeros(5))

    @property
    def is_distorted(self) -> bool:
        return self.model == "equidistant" or bool(self.coefficients.any())

    def undistorted(self, image: Array, nearest: bool = False) -> Array:
        """A raw image as a pinhole camera would see it. Beyond its edge, floats are NaN and others 0."""
        if not self.is_distorted:
            return image
        interpolation = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
        return cv2.remap(image, *self._maps, interpolation, borderValue=_beyond_edge(image))

    def distorted(self, image: Array, nearest: bool = False) -> Array:
        """The reverse of `undistorted`, for simulated cameras."""
        if not self.is_distorted:
            return image
        interpolation = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
        return cv2.remap(image, *self._reverse_maps, interpolation, borderValue=_beyond_edge(image))

    def project(self, points_m: Array) -> Array:
        """Raw pixels (..., 2) of points (..., 3) in the optical frame."""
        plane: Array = points_m[..., :2] / points_m[..., 2:]
        if self.is_distorted:
            rays, still = np.insert(plane.reshape(-1, 1, 2), 2, 1.0, axis=-1), np.zeros(3)
            project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
            plane = project(rays, still, still, np.eye(3), self.coefficients)[0].reshape(plane.shape)
        return np.asarray(plane @ self.matrix[:2, :2].T + self.matrix[:2, 2])

    def normalised(self, pixels: Array) -> Array:
        """x/z and y/z (..., 2) of what is seen at raw pixels (..., 2)."""
        seen = (pixels - self.matrix[:2, 2]) @ np.linalg.inv(self.matrix[:2, :2]).T
        if not self.is_distorted:
            return np.asarray(seen)
        flat = seen.reshape(-1, 1, 2)
        if self.model == "equidistant":
            return cv2.fisheye.undistortPoints(flat, np.eye(3), self.coefficients).reshape(seen.shape)
        # `undistortPoints` stops after five steps, which leaves pixels of error at a wide lens's corners.
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-9)
        iterate = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 merged the two.
        plane = iterate(flat, np.eye(3), self.coefficients, R=np.eye(3), P=np.eye(3), criteria=until)
        return np.asarray(plane.reshape(seen.shape))

    @cached_property
    def _maps(self) -> tuple[Array, Array]:
        make = (
            cv2.fisheye.initUndistortRectifyMap
            if self.model == "equidistant"
            else cv2.initUndistortRectifyMap
        )
        size = (self.width, self.height)
        return make(self.matrix, self.coefficients, np.eye(3), self.matrix, size, cv2.CV_32FC1)

    @cached_property
    def _reverse_maps(self) -> tuple[Array, Array]:
        pixels = np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height))).astype(float)
        source = self.normalised(pixels) @ self.matrix[:2, :2].T + self.matrix[:2, 2]
        return source[..., 0].astype(np.float32), source[..., 1].astype(np.float32)


def _beyond_edge(image: Array) -> list[float]:
    return [np.nan if image.dtype.kind == "f" else 0.0]

"""A calibrated pinhole camera. Pixel centres are at integer coordinates; depth is along optical z."""

from dataclasses import dataclass

import numpy as np

from play_core.geometry.poses import Array, invert, position_of, transform


@dataclass(frozen=True, eq=False)
class Camera:
    """Intrinsics of an undistorted image, and the optical frame (x right, y down, z forward) in the base."""

    width: int
    height: int
    matrix: Array
    base_from_camera: Array

    @property
    def position_m(self) -> Array:
        return position_of(self.base_from_camera)

    def project(self, points_m: Array) -> tuple[Array, Array]:
        """Pixels (..., 2) and depths (...) of base-frame points. Behind the camera, pixels are NaN."""
        local = transform(invert(self.base_from_camera), points_m)
        depth_m = local[..., 2]
        pixels = (local @ self.matrix.T)[..., :2] / np.where(depth_m > 1e-6, depth_m, np.nan)[..., None]
        return pixels, depth_m

    def look_up(self, points_m: Array) -> tuple[Array, tuple[Array, Array], Array]:
        """Which points (N, 3) are in the picture, their rows and columns as an index, and their depths."""
        pixels, depth_m = self.project(points_m)
        inside = self.contains(pixels)
        columns, rows = np.rint(pixels[inside]).astype(int).T
        return inside, (rows, columns), depth_m[inside]

    def back_project(self, pixels: Array, depth_m: Array) -> Array:
        """Base-frame points (..., 3) seen at pixels (..., 2) and depths (...)."""
        homogeneous = np.concatenate([pixels, np.ones_like(pixels[..., :1])], axis=-1)
        local = homogeneous @ np.linalg.inv(self.matrix).T * depth_m[..., None]
        return transform(self.base_from_camera, local)

    def rays(self, pixels: Array) -> Array:
        """Unit base-frame directions (..., 3) from the camera through pixels."""
        offsets = self.back_project(pixels, np.ones(pixels.shape[:-1])) - self.position_m
        return np.asarray(offsets / np.linalg.norm(offsets, axis=-1, keepdims=True))

    def contains(self, pixels: Array) -> Array:
        """Which pixels round to one inside the image. NaN is outside."""
        x, y = pixels[..., 0], pixels[..., 1]
        return (x > -0.5) & (x < self.width - 0.5) & (y > -0.5) & (y < self.height - 0.5)

    def resized(self, width: int, height: int) -> "Camera":
        """The same camera for an image resized to that size."""
        sx, sy = width / self.width, height / self.height
        scale = np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2], [0, 0, 1]])
        return Camera(width, height, scale @ self.matrix, self.base_from_camera)

"""A coarse, clean depth picture, and how well two of them agree.

Cameras see different sides of things, so a surface that only one of them sees says nothing. What cannot be
is a surface in a place that the other camera sees through.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, invert, transform
from play_core.sensing import View

_PATCHES = 160 * 120
_COMPARED_POINTS = 5000
_FARTHEST_M = 3.0
# What one good camera may be off by: its calibration, and a stereo sensor's error at 1 m, which grows
# with the square of range.
_CALIBRATION_M, _DEPTH_AT_1M_M = 0.004, 0.003
_NORMAL_SPAN_PX = 2
_GRAZING_COSINE = 0.2


def error_m(depth_m: Array) -> Array:
    """How far from its true place a well calibrated camera may see a point at that depth."""
    return np.asarray(_CALIBRATION_M + _DEPTH_AT_1M_M * depth_m**2)


@dataclass(frozen=True, eq=False)
class Surfaces:
    """The points of a depth picture in its camera's frame, so that they serve any pose of the camera."""

    camera: Camera
    depth_m: Array

    @cached_property
    def rays(self) -> Array:
        """(H, W, 3), with a z of 1."""
        rows, columns = np.indices(self.depth_m.shape)
        pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1)
        return np.asarray(pixels @ np.linalg.inv(self.camera.matrix).T)

    @cached_property
    def nearest_m(self) -> Array:
        """How far each pixel's whole neighbourhood is seen to be empty. A hole may hide anything."""
        return cv2.erode(np.nan_to_num(self.depth_m), np.ones((3, 3), np.uint8))

    @cached_property
    def _oriented(self) -> tuple[Array, Array]:
        grid_m = self.rays * self.depth_m[..., None]
        span = _NORMAL_SPAN_PX
        padded_m = np.pad(grid_m, ((span, span), (span, span), (0, 0)), constant_values=np.nan)
        across_m = padded_m[span:-span, 2 * span :] - padded_m[span:-span, : -2 * span]
        down_m = padded_m[2 * span :, span:-span] - padded_m[: -2 * span, span:-span]
        normals = np.cross(down_m, across_m)
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True) + 1e-30
        facing = -np.sum(normals * self.rays, axis=-1) / np.linalg.norm(self.rays, axis=-1)
        normals[~(facing > _GRAZING_COSINE)] = 0
        known = self.depth_m < _FARTHEST_M
        return grid_m[known], normals[known]

    @property
    def points_m(self) -> Array:
        return self._oriented[0]

    @property
    def normals(self) -> Array:
        """Toward the camera. Zero at an edge, where stereo sensors smear one surface into the next."""
        return self._oriented[1]

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points_m, leafsize=24, compact_nodes=False, balanced_tree=False)

    @cached_property
    def sample(self) -> tuple[Array, Array]:
        """Points away from edges, and the area across the line of sight that each stands for."""
        solid_m = self.points_m[self.normals.any(axis=1)]
        stride = len(solid_m) // _COMPARED_POINTS + 1
        points_m = solid_m[np.random.default_rng(0).permutation(len(solid_m))[::stride]]
        return points_m, stride * self.area_m2(points_m[:, 2])

    def area_m2(self, depth_m: Array) -> Array:
        """Of a pixel at that depth."""
        return np.asarray(depth_m**2 / (self.camera.matrix[0, 0] * self.camera.matrix[1, 1]))


@dataclass(frozen=True, eq=False)
class Sight:
    """What a camera sees, were it at `base_from_camera`."""

    surfaces: Surfaces
    base_from_camera: Array

    @classmethod
    def of(cls, view: View) -> "Sight":
        """From the median of each patch of pixels. A view without depth gives one big hole."""
        camera = view.camera
        side = max(1, round((camera.width * camera.height / _PATCHES) ** 0.5))
        rows, columns = camera.height // side, camera.width // side
        coarse = replace(camera, width=columns * side, height=rows * side).resized(columns, rows)
        depth_m = np.full((rows, columns), np.nan, np.float32)
        if view.depth_m is not None:
            fine_m = view.depth_m[: rows * side, : columns * side]
            fine_m = np.where(np.isfinite(fine_m) & (fine_m > 0), fine_m, np.nan)
            patches_m = np.sort(
                fine_m.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows, columns, -1)
            )
            counts = np.isfinite(patches_m).sum(axis=-1)
            middle_m = np.take_along_axis(patches_m, np.maximum(counts - 1, 0)[..., None] // 2, axis=-1)
            depth_m[:] = np.where(3 * counts >= side**2, middle_m[..., 0], np.nan)
        return cls(Surfaces(coarse, depth_m), camera.base_from_camera)

    @property
    def camera(self) -> Camera:
        return replace(self.surfaces.camera, base_from_camera=self.base_from_camera)

    @property
    def has_depth(self) -> bool:
        return bool(np.isfinite(self.surfaces.depth_m).any())

    def at(self, base_from_camera: Array) -> "Sight":
        return Sight(self.surfaces, base_from_camera)

    def scaled(self, factor: float) -> "Sight":
        return Sight(replace(self.surfaces, depth_m=self.surfaces.depth_m * factor), self.base_from_camera)


@dataclass(frozen=True)
class Overlap:
    """The areas of surface that two cameras both see, and that one sees and the other sees through."""

    agreed_m2: float
    disputed_m2: float

    @property
    def disputed_share(self) -> float:
        return self.disputed_m2 / max(self.agreed_m2 + self.disputed_m2, 1e-9)


def overlap(first: Sight, second: Sight, slack: float = 1.0) -> Overlap:
    """`slack` multiplies the error that is allowed to each."""
    return Overlap(*(_seen_by(first, second, slack) + _seen_by(second, first, slack)))


def _seen_by(source: Sight, witness: Sight, slack: float) -> Array:
    own_m, areas_m2 = source.surfaces.sample
    pixels, depth_m = witness.camera.project(transform(source.base_from_camera, own_m))
    shown = witness.camera.contains(pixels) & (depth_m < _FARTHEST_M)
    own_m, areas_m2, depth_m = own_m[shown], areas_m2[shown], depth_m[shown]
    columns, rows = np.round(pixels[shown]).astype(int).T
    allowed_m = slack * (error_m(own_m[:, 2]) + error_m(depth_m))
    agreed = np.abs(witness.surfaces.depth_m[rows, columns] - depth_m) <= allowed_m
    disputed = witness.surfaces.nearest_m[rows, columns] > depth_m + allowed_m
    if disputed.any() and len(witness.surfaces.points_m):
        # Along a ray that grazes a surface, or passes its edge, a small error makes a long gap.
        local_m = transform(invert(witness.base_from_camera) @ source.base_from_camera, own_m[disputed])
        gaps_m = witness.surfaces.tree.query(local_m, distance_upper_bound=allowed_m[disputed].max())[0]
        disputed[disputed] = gaps_m > allowed_m[disputed]
    return np.array([areas_m2[agreed].sum(), areas_m2[disputed].sum()])

"""Finds the level surfaces that things stand on: tables and shelves, at whatever height."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from play_core.geometry.points import depth_inside, mean_by_label, outline, voxel_labels
from play_core.geometry.poses import Array
from play_core.perception.cloud import Cloud, PointImage, join

_STRIDE_PX = 4
_LEVEL_COSINE = np.cos(np.radians(25))
_CELL_M = 0.01
_HEIGHT_BIN_M = 0.004
_BAND_M = 0.008
# Anything smaller is taken for an object, such as a plate or the lid of a box.
_LEAST_OUTLINE_M2 = 0.04
_LEAST_SEEN_M2 = 0.015
# Patches this close are one surface, parted by what stands on it.
_BRIDGE_CELLS = 9
_LEAST_THICKNESS_M = 0.004
# Depth is missing at edges, so a surface reaches a little past the points that show it.
_RIM_M = 0.025


@dataclass(frozen=True, eq=False)
class Surface:
    """The plane z = `plane` · (x, y, 1) within a convex outline. Points within `thickness_m` are on it."""

    plane: Array
    outline_m: Array
    thickness_m: float
    lab: Array

    @property
    def level_m(self) -> float:
        """The height at its middle."""
        return float(self.height_at(self.outline_m.mean(axis=0)))

    @property
    def area_m2(self) -> float:
        return float(cv2.contourArea(self.outline_m))

    def height_at(self, points_m: Array) -> Array:
        return np.asarray(points_m[..., 0] * self.plane[0] + points_m[..., 1] * self.plane[1] + self.plane[2])

    def covers(self, points_m: Array) -> Array:
        """Which points lie straight above or below it."""
        return depth_inside(self.outline_m, points_m) > -_RIM_M

    def holds(self, points_m: Array) -> Array:
        """Which points (..., 3) are the surface itself."""
        near: Array = np.abs(points_m[..., 2] - self.height_at(points_m)) < self.thickness_m
        near[near] = self.covers(points_m[near])
        return near


def find_surfaces(images: Sequence[PointImage]) -> list[Surface]:
    """The surfaces in some views, the most seen first."""
    level = join([_level_points(image) for image in images])
    surfaces = []
    while len(level):
        cells_m = mean_by_label(voxel_labels(level.points_m, _CELL_M), level.points_m)
        bins = np.floor(cells_m[:, 2] / _HEIGHT_BIN_M).astype(int)
        areas_m2 = np.convolve(np.bincount(bins - bins.min()), np.ones(3))[1:-1] * _CELL_M**2
        if areas_m2.max() < _LEAST_SEEN_M2:
            break
        peak_m = (bins.min() + areas_m2.argmax() + 0.5) * _HEIGHT_BIN_M
        used = np.abs(level.points_m[:, 2] - peak_m) < _BAND_M
        for patch in _patches(level.points_m[used]):
            if surface := _fit(patch, level):
                surfaces.append(surface)
                used |= np.abs(level.points_m[:, 2] - surface.height_at(level.points_m)) < _BAND_M
        level = level[~used]
    return surfaces


def _level_points(image: PointImage) -> Cloud:
    """A sample of the points whose surroundings are level, and are seen from above."""
    grid_m = image.points_m[::_STRIDE_PX, ::_STRIDE_PX]
    normals = np.cross(grid_m[2:, 1:-1] - grid_m[:-2, 1:-1], grid_m[1:-1, 2:] - grid_m[1:-1, :-2])
    mask = np.zeros(image.points_m.shape[:2], bool)
    mask[::_STRIDE_PX, ::_STRIDE_PX][1:-1, 1:-1] = normals[..., 2] > _LEVEL_COSINE * np.linalg.norm(
        normals, axis=-1
    )
    return image.select(mask & np.isfinite(image.points_m[..., 2]))


def _patches(points_m: Array) -> Iterator[Array]:
    """Split points of one height into the groups that lie apart, and drop those that are too sparse."""
    cells = np.floor((points_m[:, :2] - points_m[:, :2].min(axis=0)) / _CELL_M).astype(int)
    seen = np.zeros(cells.max(axis=0) + 1, np.uint8)
    seen[tuple(cells.T)] = 1
    labels, count = ndimage.label(cv2.dilate(seen, np.ones((_BRIDGE_CELLS, _BRIDGE_CELLS), np.uint8)))
    for label in range(1, count + 1):
        if seen[labels == label].sum() * _CELL_M**2 >= _LEAST_SEEN_M2:
            yield points_m[labels[tuple(cells.T)] == label]


def _fit(patch_m: Array, level: Cloud) -> Surface | None:
    """Fit a plane to a patch, and grow it: a camera that is a little off tilts a table out of any band."""
    points_m = level.points_m.astype(float)
    design = np.column_stack([points_m[:, :2], np.ones(len(points_m))])
    plane, hull_m = np.array([0.0, 0.0, np.median(patch_m[:, 2])]), outline(patch_m)
    for growth_m in (_CELL_M, *[_BRIDGE_CELLS * _CELL_M / 2] * 2):
        if cv2.contourArea(hull_m) < _LEAST_OUTLINE_M2:
            return None
        inliers = np.abs(points_m[:, 2] - design @ plane) < _BAND_M
        inliers[inliers] = depth_inside(hull_m, points_m[inliers]) > -growth_m
        plane = np.linalg.lstsq(design[inliers], points_m[inliers, 2], rcond=None)[0]
        hull_m = cv2.approxPolyDP(outline(points_m[inliers]), _CELL_M / 2, closed=True).reshape(-1, 2)
    noise_m = 1.48 * float(np.median(np.abs(points_m[inliers, 2] - design[inliers] @ plane)))
    return Surface(plane, hull_m, max(_LEAST_THICKNESS_M, 4 * noise_m), np.median(level.lab[inliers], axis=0))

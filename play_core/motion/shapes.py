"""Convex shapes, and their signed distances to points and boxes.

A distance is the largest over a shape's bounding planes. That is exact inside the shape, and too small
rather than too large outside it.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, KDTree

from play_core.geometry.points import principal_yaw_rad
from play_core.geometry.poses import Array, invert, transform, turn_about

_POSES_A_QUERY = 8


def _directions(order: int) -> Array:
    """Unit vectors toward the points of a cubic lattice: 26 for order 1, 98 for order 2."""
    lattice = np.array(list(itertools.product(range(-order, order + 1), repeat=3)))
    lattice = lattice[np.gcd.reduce(lattice, axis=1) == 1]
    return np.asarray(lattice / np.linalg.norm(lattice, axis=1, keepdims=True))


def box_corners(lower_m: ArrayLike, upper_m: ArrayLike) -> Array:
    return np.array(list(itertools.product(*np.stack([np.asarray(lower_m), np.asarray(upper_m)], axis=1))))


@dataclass(frozen=True, eq=False)
class Convex:
    """The points x with `normals @ x <= offsets_m`. `vertices_m` are its outermost known points."""

    vertices_m: Array
    normals: Array
    offsets_m: Array

    @classmethod
    def hull(cls, points_m: Array) -> "Convex":
        """The hull of a solid's points. Extra planes across its edges tighten distances there."""
        hull = ConvexHull(points_m)
        normals = np.unique(np.vstack([hull.equations[:, :3], _directions(1)]).round(4), axis=0)
        return cls(points_m[hull.vertices], normals, (points_m @ normals.T).max(axis=0))

    @classmethod
    def around(cls, points_m: Array) -> "Convex":
        """Bounds on sensed points, however few or flat, without the outermost 0.5% in each direction."""
        # Turned with the points, or a thin thing that stands askew would come out thick.
        normals = _directions(2) @ turn_about(np.zeros(3), principal_yaw_rad(points_m))[:3, :3].T
        heights_m = normals @ points_m.T
        rank = len(points_m) - 1 - len(points_m) // 200
        outermost = np.argpartition(heights_m, rank, axis=1)[:, rank]
        return cls(points_m[np.unique(outermost)], normals, heights_m[np.arange(len(normals)), outermost])

    def moved(self, target_from_source: Array) -> "Convex":
        normals = self.normals @ target_from_source[:3, :3].T
        offsets_m = self.offsets_m + normals @ target_from_source[:3, 3]
        return Convex(transform(target_from_source, self.vertices_m), normals, offsets_m)

    @cached_property
    def corners_m(self) -> Array:
        """The corners of its bounding box, lowest first and highest last."""
        return box_corners(self.vertices_m.min(axis=0), self.vertices_m.max(axis=0))

    @cached_property
    def centre_m(self) -> Array:
        return np.asarray(self.corners_m.mean(axis=0))

    @cached_property
    def radius_m(self) -> float:
        return float(np.linalg.norm(self.vertices_m - self.centre_m, axis=1).max())

    def distances_m(self, points_m: Array, within_m: float) -> Array:
        """The signed distance of points (..., 3) in its own frame, capped at `within_m`."""
        close = self._in_box(points_m, within_m)
        distances_m = np.full(close.shape, within_m)
        heights_m = self.normals.astype(np.float32) @ points_m[close].T.astype(np.float32)
        heights_m -= self.offsets_m[:, None].astype(np.float32)
        distances_m[close] = np.minimum(heights_m.max(axis=0), within_m, dtype=float)
        return distances_m

    def cloud_distances_m(self, base_from_shape: Array, cloud: KDTree, within_m: float) -> Array:
        """The signed distance to a cloud's nearest point at each pose of a path, capped at `within_m`."""
        reach_m = self.radius_m + within_m
        corners_m = transform(base_from_shape, self.corners_m)
        centres_m = corners_m.mean(axis=1)
        close = np.flatnonzero(np.isfinite(cloud.query(centres_m, distance_upper_bound=reach_m)[0]))
        shape_from_base = invert(base_from_shape)
        distances_m = np.full(len(base_from_shape), within_m)
        for group in (
            np.split(close, np.flatnonzero(np.diff(close // _POSES_A_QUERY)) + 1) if close.size else ()
        ):
            middle = group[len(group) // 2]
            slack_m = np.linalg.norm(corners_m[group] - corners_m[middle], axis=-1).max()
            points_m = cloud.data[
                cloud.query_ball_point(centres_m[middle], reach_m + slack_m, return_sorted=False)
            ]
            points_m = points_m[
                self._in_box(transform(shape_from_base[middle], points_m), within_m + slack_m)
            ]
            if len(points_m):
                local_m = transform(shape_from_base[group], points_m)
                distances_m[group] = self.distances_m(local_m, within_m).min(axis=1)
        return distances_m

    def box_distances_m(self, base_from_shape: Array, lower_m: Array, upper_m: Array) -> Array:
        """The widest gap to a base-frame box at each pose, along its axes or the shape's normals."""
        vertices_m = base_from_shape[:, :3, :3] @ self.vertices_m.T + base_from_shape[:, :3, 3:]
        gaps_m = np.maximum(vertices_m.min(axis=2) - upper_m, lower_m - vertices_m.max(axis=2)).max(axis=1)
        unsure = gaps_m < 0
        corners_m = transform(invert(base_from_shape[unsure]), box_corners(lower_m, upper_m))
        across_m = ((corners_m @ self.normals.T).min(axis=1) - self.offsets_m).max(axis=1)
        gaps_m[unsure] = np.maximum(gaps_m[unsure], across_m)
        return np.asarray(gaps_m)

    def _in_box(self, points_m: Array, margin_m: float) -> Array:
        inside = np.abs(points_m - self.centre_m) <= self.corners_m[-1] - self.centre_m + margin_m
        return np.asarray(inside[..., 0] & inside[..., 1] & inside[..., 2])

"""Operations on sets of points."""

import functools

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from play_core.geometry.poses import Array


def voxel_labels(points_m: Array, size_m: float) -> Array:
    """For each point, the number of its voxel, counting from 0 without gaps."""
    cells = np.floor(points_m / size_m).astype(np.int64)
    cells -= cells.min(axis=0, initial=0)
    keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0, initial=0) + 1))
    return np.unique(keys, return_inverse=True)[1]


def linked_labels(count: int, first: Array, second: Array) -> Array:
    """For each of `count` items, the number of its group, where each of `first` is linked to its `second`."""
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], int)


def cluster_labels(points_m: Array, gap_m: float) -> Array:
    """For each point, the number of its cluster. Points within `gap_m` of each other are in one."""
    return linked_labels(len(points_m), *cKDTree(points_m).query_pairs(gap_m, output_type="ndarray").T)


def mean_by_label(labels: Array, values: Array) -> Array:
    """The mean row of `values` (N, C) for each label."""
    sums = np.stack([np.bincount(labels, column) for column in values.T], axis=1)
    return np.asarray(sums / np.maximum(np.bincount(labels), 1)[:, None])


def thin(points: Array, most: int) -> Array:
    """At most that many of the rows, picked at random but always alike."""
    if len(points) <= most:
        return points
    return points[np.random.default_rng(0).choice(len(points), most, replace=False)]


def outline(points_m: Array) -> Array:
    """The convex hull (K, 2) of points as seen from above, in OpenCV's float32."""
    return cv2.convexHull(np.ascontiguousarray(points_m[:, :2], dtype=np.float32)).reshape(-1, 2)


def enclosing_circle(points_m: Array) -> tuple[Array, float]:
    """The centre (2,) and radius of the smallest circle around points as seen from above."""
    centre_mm, radius_mm = cv2.minEnclosingCircle(outline(points_m) * 1000)
    return np.array(centre_mm) / 1000, radius_mm / 1000


def depth_inside(polygon_m: Array, points_m: Array) -> Array:
    """How far inside a convex outline each point (..., 2 or 3) lies; negative outside."""
    edges = np.roll(polygon_m, -1, axis=0) - polygon_m
    inward = np.column_stack([-edges[:, 1], edges[:, 0]]) / np.linalg.norm(edges, axis=1, keepdims=True)
    x_m, y_m = points_m[..., 0].copy(), points_m[..., 1].copy()
    depths_m = (
        x_m * x + y_m * y - offset
        for (x, y), offset in zip(inward, np.sum(polygon_m * inward, axis=1), strict=True)
    )
    return np.asarray(functools.reduce(np.minimum, depths_m))


def room_within(polygon_m: Array, walls_m: Array, step_m: float) -> tuple[Array, Array]:
    """A grid of spots (N, 2) over a convex outline, and how far each is from it and from the walls (M, 2)."""
    low_m, high_m = polygon_m.min(axis=0), polygon_m.max(axis=0)
    spots_m = np.mgrid[low_m[0] : high_m[0] : step_m, low_m[1] : high_m[1] : step_m].reshape(2, -1).T
    return spots_m, np.minimum(cKDTree(walls_m).query(spots_m)[0], depth_inside(polygon_m, spots_m))


def principal_yaw_rad(points_m: Array) -> float:
    """The direction in which points spread most, as seen from above."""
    (xx, xy), (_, yy) = np.cov(points_m[:, :2].T, bias=True)
    return float(np.arctan2(2 * xy, xx - yy) / 2)


def widest_gap_rad(points_m: Array, centre_m: Array) -> float:
    """The widest angle about a vertical axis that holds none of the points."""
    if len(points_m) == 0:
        return 2 * np.pi
    angles = np.sort(np.arctan2(points_m[:, 1] - centre_m[1], points_m[:, 0] - centre_m[0]))
    return float(np.diff(angles, append=angles[0] + 2 * np.pi).max())

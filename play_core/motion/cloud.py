"""Turns depth views into a cloud that is clean enough for any one of its points to count as an obstacle."""

import numpy as np

from play_core.geometry.points import mean_by_label, voxel_labels
from play_core.geometry.poses import Array
from play_core.sensing import Observation, View

_PATCH_PX = 3
_AGREEING_PX = 4
_AGREEMENT_SHARE_OF_DEPTH = 0.008
_MIN_AGREEMENT_M = 0.005
_HIDING_M = 0.02
_LONELY_CELL_M = 0.03
_MIN_POINTS_A_CELL = 3


def observed_points_m(observation: Observation, reach_m: float, voxel_m: float) -> Array:
    """The base-frame surface points within `reach_m` of the base, one for each voxel."""
    points_m = np.vstack([np.empty((0, 3)), *map(_surface_points_m, observation.views.values())])
    points_m = points_m[np.einsum("ij,ij->i", points_m, points_m) <= reach_m**2]
    points_m = mean_by_label(voxel_labels(points_m, voxel_m), points_m)
    cells = voxel_labels(points_m, _LONELY_CELL_M)
    return np.asarray(points_m[np.bincount(cells)[cells] >= _MIN_POINTS_A_CELL])


def is_hidden(observation: Observation, points_m: Array) -> Array:
    """Which points no camera sees, nor sees through."""
    hidden = np.ones(len(points_m), bool)
    for view in observation.views.values():
        if view.depth_m is not None:
            inside, pixels, depth_m = view.camera.look_up(points_m)
            hidden[inside] &= ~(view.depth_m[pixels] > depth_m - _HIDING_M)
    return hidden


def _surface_points_m(view: View) -> Array:
    """A point for each patch of pixels: the mean of those that agree with the patch's median.

    The mean divides the noise by up to three. Flying pixels, strung out between two surfaces, agree with
    too few of their neighbours to make a point.
    """
    if view.depth_m is None:
        return np.empty((0, 3))
    rows, columns = (size // _PATCH_PX for size in view.depth_m.shape)
    depth_m = view.depth_m[: rows * _PATCH_PX, : columns * _PATCH_PX]
    depth_m = np.where(np.isfinite(depth_m) & (depth_m > 0), depth_m, np.nan)
    patches_m = np.sort(
        depth_m.reshape(rows, _PATCH_PX, columns, _PATCH_PX).swapaxes(1, 2).reshape(rows * columns, -1)
    )
    median_m = np.take_along_axis(patches_m, np.isfinite(patches_m).sum(axis=1, keepdims=True) // 2, axis=1)
    agree = np.abs(patches_m - median_m) <= np.maximum(_AGREEMENT_SHARE_OF_DEPTH * median_m, _MIN_AGREEMENT_M)
    counts = agree.sum(axis=1)
    kept = np.flatnonzero(counts >= _AGREEING_PX)
    mean_m = np.where(agree, patches_m, 0).sum(axis=1)[kept] / counts[kept]
    pixels = np.stack([kept % columns, kept // columns], axis=1) * _PATCH_PX + (_PATCH_PX - 1) / 2
    return view.camera.back_project(pixels, mean_m)

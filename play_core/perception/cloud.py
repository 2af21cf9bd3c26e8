"""Coloured points from depth images, and the space that those images show to be empty."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from play_core.geometry.points import mean_by_label, voxel_labels
from play_core.geometry.poses import Array
from play_core.sensing import View

VOXEL_M = 0.004

# Finer pixels than this focal length gives add time, and nothing to a 4 mm voxel.
_FINEST_FOCAL_PX = 800
# A pixel this far from both its nearest and its farthest neighbour floats between two surfaces.
_FLYING_M = 0.015
# Depth noise must not make a point on a surface look as if it were in front of it.
_FREE_MARGIN_M = 0.008


@dataclass(frozen=True, eq=False)
class Cloud:
    """Base-frame points (N, 3), their CIELAB colours, and the directions from which they were seen."""

    points_m: Array
    lab: Array
    toward_camera: Array

    def __len__(self) -> int:
        return len(self.points_m)

    def __getitem__(self, which: Array) -> "Cloud":
        return Cloud(self.points_m[which], self.lab[which], self.toward_camera[which])

    def averaged(self, labels: Array) -> "Cloud":
        """One point for each label."""
        return Cloud(*(mean_by_label(labels, part) for part in (self.points_m, self.lab, self.toward_camera)))


class PointImage:
    """A view's points (h, w, 3), NaN where unknown or farther than `reach_m` from the base."""

    def __init__(self, view: View, reach_m: float) -> None:
        stride = int(np.ceil(view.camera.matrix[0, 0] / _FINEST_FOCAL_PX))
        self.view = view
        self.rgb = view.rgb[::stride, ::stride]
        self.points_m = view.points_m(stride).astype(np.float32)
        depth_m = _known_depth(view)[::stride, ::stride]
        kernel = np.ones((3, 3), np.uint8)
        nearest_m = cv2.erode(np.where(depth_m > 0, depth_m, np.float32(np.inf)), kernel)
        flying = (depth_m - nearest_m > _FLYING_M) & (cv2.dilate(depth_m, kernel) - depth_m > _FLYING_M)
        far = np.einsum("...i,...i", self.points_m, self.points_m) > reach_m**2
        self.points_m[flying | far] = np.nan

    def select(self, mask: Array) -> Cloud:
        points_m = self.points_m[mask]
        toward = self.view.camera.position_m - points_m
        return Cloud(
            points_m, _to_lab(self.rgb[mask]), toward / np.linalg.norm(toward, axis=1, keepdims=True)
        )


def join(clouds: Sequence[Cloud]) -> Cloud:
    return Cloud(
        np.concatenate([cloud.points_m for cloud in clouds]),
        np.concatenate([cloud.lab for cloud in clouds]),
        np.concatenate([cloud.toward_camera for cloud in clouds]),
    )


def voxelise(cloud: Cloud) -> Cloud:
    return cloud.averaged(voxel_labels(cloud.points_m, VOXEL_M))


class FreeSpace:
    """Where cameras have looked and seen nothing. Small enough to keep for every demo."""

    def __init__(self, views: Sequence[View]) -> None:
        self._sights = []
        for view in views:
            width, height = view.camera.width // 2, view.camera.height // 2
            # The nearest of each 2×2 block, with unknown as nearest of all, so that edges claim nothing.
            nearest_m = cv2.erode(_known_depth(view), np.ones((2, 2), np.uint8))[1::2, 1::2]
            self._sights.append((view.camera.resized(width, height), nearest_m.astype(np.float16)))

    def contains(self, points_m: Array) -> Array:
        """Which of the points (N, 3) some camera saw straight through."""
        free = np.zeros(len(points_m), bool)
        for camera, nearest_m in self._sights:
            pixels, depth_m = camera.project(points_m)
            seen = camera.contains(pixels)
            columns, rows = np.rint(pixels[seen]).astype(int).T
            free[seen] |= depth_m[seen] < nearest_m[rows, columns] - _FREE_MARGIN_M
        return free


def _known_depth(view: View) -> Array:
    if view.depth_m is None:
        raise ValueError("the view has no depth")
    return np.asarray(np.nan_to_num(view.depth_m, nan=0.0, posinf=0.0, neginf=0.0))


def _to_lab(rgb: Array) -> Array:
    if len(rgb) == 0:
        return np.empty((0, 3), np.float32)
    return np.asarray(cv2.cvtColor(rgb[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)[0])

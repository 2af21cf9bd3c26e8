"""Coloured points from depth images, and the space that those images show to be empty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from scipy.spatial import cKDTree

from play_core.geometry.camera import Camera
from play_core.geometry.points import mean_by_label, thin, voxel_labels
from play_core.geometry.poses import Array, transform
from play_core.sensing import View

VOXEL_M = 0.004
LAB_WEIGHTS = np.array([0.35, 1.0, 1.0])
"""Shading changes lightness far more than hue, so lightness counts for less."""

# Finer pixels than this focal length gives add time, and nothing to a 4 mm voxel.
_FINEST_FOCAL_PX = 800
# A pixel this far from both its nearest and its farthest neighbour floats between two surfaces.
_FLYING_M = 0.015
# Depth noise must not make a point on a surface look as if it were in front of it.
_FREE_MARGIN_M = 0.008
_NORMAL_NEIGHBOURS = 16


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

    def moved(self, motion: Array) -> "Cloud":
        return Cloud(transform(motion, self.points_m), self.lab, self.toward_camera @ motion[:3, :3].T)

    @cached_property
    def tree(self) -> cKDTree:
        return cKDTree(self.points_m, balanced_tree=False)

    def normals_at(self, which: Array) -> Array:
        """Unit vectors out of the surface. Each is worked out when first asked for, since few ever are."""
        new = np.unique(which[np.isnan(self._normals[which, 0])])
        if len(new):
            around = self.tree.query(self.points_m[new], range(1, min(_NORMAL_NEIGHBOURS, len(self)) + 1))[1]
            self._normals[new] = fitted_normals(self.points_m[around], self.toward_camera[new])
        return np.asarray(self._normals[which])

    def thinned(self, most: int) -> "Cloud":
        """At most that many of the points, always the same ones."""
        return self[thin(np.arange(len(self)), most)]

    def sample(self, most: int) -> tuple["Cloud", Array]:
        """The points of `thinned`, and their normals."""
        which = thin(np.arange(len(self)), most)
        return self[which], self.normals_at(which)

    @cached_property
    def _normals(self) -> Array:
        return np.full((len(self), 3), np.nan)


def fitted_normals(around_m: Array, toward_camera: Array) -> Array:
    """The normal of the plane through each (N, K, 3) group of points, on the side of its camera."""
    around_m = around_m - around_m.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(around_m.transpose(0, 2, 1) @ around_m)[1][:, :, 0]
    return np.asarray(normals * np.where(np.sum(normals * toward_camera, axis=1, keepdims=True) < 0, -1, 1))


class PointImage:
    """A view's points (h, w, 3), NaN where unknown or farther than `reach_m` from the base."""

    def __init__(self, view: View, reach_m: float) -> None:
        stride = int(np.ceil(view.camera.matrix[0, 0] / _FINEST_FOCAL_PX))
        self.view = view
        self.rgb = view.rgb[::stride, ::stride]
        self.points_m = view.points_m(stride)
        depth_m = _known_depth(view)[::stride, ::stride]
        kernel = np.ones((3, 3), np.uint8)
        nearest_m = cv2.erode(np.where(depth_m > 0, depth_m, np.float32(np.inf)), kernel)
        flying = (depth_m - nearest_m > _FLYING_M) & (cv2.dilate(depth_m, kernel) - depth_m > _FLYING_M)
        far = np.einsum("...i,...i", self.points_m, self.points_m) > reach_m**2
        self.points_m[flying | far] = np.nan

    def select(self, mask: Array) -> Cloud:
        pixels = np.nonzero(mask)
        return _seen(self.view, self.points_m[pixels], self.rgb[pixels])


def points_around(view: View, lower_m: Array, upper_m: Array, spacing_m: float) -> Cloud:
    """A view's points within a box, about half that spacing apart. Only that part of the image is read."""
    camera = view.camera
    pixels, depths_m = camera.project(np.array(list(product(*zip(lower_m, upper_m, strict=True)))))
    size = np.array([camera.width, camera.height])
    is_ahead = np.isfinite(pixels).all()
    low, high = np.clip([pixels.min(axis=0), pixels.max(axis=0)], 0, size) if is_ahead else (0 * size, size)
    stride = max(1, int(camera.matrix[0, 0] * spacing_m / 2 / max(depths_m.mean(), 0.1)))
    rows, columns = np.mgrid[int(low[1]) : int(high[1]) : stride, int(low[0]) : int(high[0]) : stride]
    assert view.depth_m is not None
    points_m = camera.back_project(np.stack([columns, rows], -1).astype(float), view.depth_m[rows, columns])
    inside = ((points_m > lower_m) & (points_m < upper_m)).all(axis=-1)
    return _seen(view, points_m[inside], view.rgb[rows[inside], columns[inside]])


def _seen(view: View, points_m: Array, rgb: Array) -> Cloud:
    toward = view.camera.position_m - points_m
    return Cloud(points_m, to_lab(rgb), toward / np.sqrt(np.einsum("ij,ij->i", toward, toward))[:, None])


def join(clouds: Sequence[Cloud]) -> Cloud:
    return Cloud(
        np.concatenate([cloud.points_m for cloud in clouds]),
        np.concatenate([cloud.lab for cloud in clouds]),
        np.concatenate([cloud.toward_camera for cloud in clouds]),
    )


def voxelise(cloud: Cloud) -> Cloud:
    return cloud.averaged(voxel_labels(cloud.points_m, VOXEL_M))


@dataclass(frozen=True, eq=False)
class FreeSpace:
    """Where cameras have looked and seen nothing. Small enough to keep for every demo."""

    sights: tuple[tuple[Camera, Array], ...]

    @staticmethod
    def of(views: Sequence[View]) -> "FreeSpace":
        sights = []
        for view in views:
            width, height = view.camera.width // 2, view.camera.height // 2
            # The nearest of each 2×2 block, with unknown as nearest of all, so that edges claim nothing.
            nearest_m = cv2.erode(_known_depth(view), np.ones((2, 2), np.uint8))[1::2, 1::2]
            sights.append((view.camera.resized(width, height), nearest_m.astype(np.float16)))
        return FreeSpace(tuple(sights))

    def contains(self, points_m: Array) -> Array:
        """Which of the points (N, 3) some camera saw straight through."""
        free = np.zeros(len(points_m), bool)
        for camera, nearest_m in self.sights:
            inside, pixels, depth_m = camera.look_up(points_m)
            free[inside] |= depth_m < nearest_m[pixels] - _FREE_MARGIN_M
        return free


def _known_depth(view: View) -> Array:
    if view.depth_m is None:
        raise ValueError("the view has no depth")
    return np.asarray(np.nan_to_num(view.depth_m, nan=0.0, posinf=0.0, neginf=0.0))


def lab_image(rgb: Array) -> Array:
    """An (H, W, 3) image in CIELAB, with lightness from 0 to 100."""
    return cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def to_lab(rgb: Array) -> Array:
    """The same for a list of colours (N, 3)."""
    if len(rgb) == 0:
        return np.empty((0, 3), np.float32)
    return np.asarray(lab_image(rgb[None])[0])

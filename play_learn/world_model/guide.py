"""Draws the first view's points as each camera would see them now. The video model paints over that."""

from functools import cache

import cv2
import numpy as np
from scipy import ndimage

from play_core.geometry.camera import Camera
from play_core.geometry.points import mean_by_label, voxel_labels
from play_core.geometry.poses import Array, invert, transform
from play_learn.world_model.start import Start
from play_learn.world_model.tableau import Tableau

_FIXED_VOXEL_M, _THING_VOXEL_M, _SURFACE_M = 0.012, 0.005, 0.05
_HAND_VOXEL_M, _HAND_GREY = 0.01, 190
_BLURS_WIDE = 64


class Guide:
    """It has the things, and a mark for the hand, where a tableau does. `size` is a picture's."""

    def __init__(self, start: Start, size: tuple[int, int]) -> None:
        self._start, self._size = start, size
        points_m, rgb, owners = start.seen
        self._fixed = _thinned(points_m[owners < 0], rgb[owners < 0], _FIXED_VOXEL_M)
        self._things = {
            name: _thinned(points_m[owners == row], rgb[owners == row], _THING_VOXEL_M)
            for row, name in enumerate(start.things)
            if (owners == row).any()
        }
        self._backdrops = {
            name: self._backdrop(name) for name, shot in start.shots.items() if not shot.is_on_hand
        }

    def pictures(self, now: Tableau) -> Array:
        """(cameras, H, W, 3), in the order of their names."""
        layers = [
            (transform(motion, self._things[name][0]), self._things[name][1])
            for name, motion in zip(now.names, now.motions, strict=True)
            if name in self._things
        ]
        pictures = []
        for name, shot in self._start.shots.items():
            camera = shot.camera.resized(*self._size)
            if shot.is_on_hand:
                pose = now.hand @ invert(self._start.hand) @ camera.base_from_camera
                camera = Camera(camera.width, camera.height, camera.matrix, pose)
            picture = (
                self._backdrops[name].copy() if name in self._backdrops else _splat(camera, *self._fixed)[0]
            )
            nearest_m = np.full(picture.shape[:2], np.inf)
            hand_m, grey = _hand_points()
            for layer in layers if shot.is_on_hand else (*layers, (transform(now.hand, hand_m), grey)):
                rgb, depth_m, gaps_px = _splat(camera, *layer)
                is_in_front = (gaps_px <= camera.matrix[0, 0] * _THING_VOXEL_M / depth_m) & (
                    depth_m < nearest_m
                )
                picture[is_in_front], nearest_m[is_in_front] = rgb[is_in_front], depth_m[is_in_front]
            # From so near, the points are speckles.
            pictures.append(
                cv2.GaussianBlur(picture, (0, 0), camera.width / _BLURS_WIDE) if shot.is_on_hand else picture
            )
        return np.array(pictures)

    def _backdrop(self, name: str) -> Array:
        view = self._start.scene.views[name]
        is_thing = self._start.owners_of(view.points_m(2).reshape(-1, 3)) >= 0
        mask = is_thing.reshape(view.rgb[::2, ::2].shape[:2]).astype(np.float32)
        is_covered = (
            cv2.resize(cv2.dilate(mask, np.ones((3, 3))), self._size, interpolation=cv2.INTER_AREA) > 0.1
        )
        return cv2.inpaint(self._start.stills[name], is_covered.astype(np.uint8), 2, cv2.INPAINT_TELEA)


@cache
def _hand_points() -> tuple[Array, Array]:
    """A post behind a slab, in the hand's frame. Any arm ends in something like it, and it marks the spot."""
    x_m, y_m, z_m = (points_m := np.mgrid[-5:6, -10:11, -24:-3].reshape(3, -1).T * _HAND_VOXEL_M).T
    points_m = points_m[np.where(z_m > -0.1, np.abs(x_m) < 0.025, np.hypot(x_m, y_m) < 0.045)][::2]
    return points_m, np.full(points_m.shape, _HAND_GREY, np.uint8)


def _thinned(points_m: Array, rgb: Array, voxel_m: float) -> tuple[Array, Array]:
    labels = voxel_labels(points_m, voxel_m)
    return mean_by_label(labels, points_m), mean_by_label(labels, rgb.astype(float)).astype(np.uint8)


def _splat(camera: Camera, points_m: Array, rgb: Array) -> tuple[Array, Array, Array]:
    """For each pixel, the colour and depth of the nearest one that a point falls on, and the gap."""
    shape = camera.height, camera.width
    picture, depths_m = np.zeros((*shape, 3), np.uint8), np.full(shape, np.inf)
    inside, (rows, columns), depth_m = camera.look_up(points_m)
    if not len(depth_m):
        return picture, depths_m, depths_m
    np.minimum.at(depths_m, (rows, columns), depth_m)
    is_front = depth_m < depths_m[rows, columns] + _SURFACE_M
    cells = (rows * camera.width + columns)[is_front]
    sums = [np.bincount(cells, own, depths_m.size) for own in rgb[inside][is_front].T]
    picture[:] = (np.array(sums) / np.bincount(cells, minlength=depths_m.size).clip(1)).T.reshape(
        picture.shape
    )
    gaps_px, nearest = ndimage.distance_transform_edt(np.isinf(depths_m), return_indices=True)
    return picture[tuple(nearest)], depths_m[tuple(nearest)], gaps_px

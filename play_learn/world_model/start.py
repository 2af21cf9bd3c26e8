"""The view from which an episode begins, small enough for a checkpoint to keep many."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from play_core.demos.images import decode_jpeg, depth_from_counts, encode_depth_png, encode_jpeg
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_core.perception.anchors import Thing
from play_core.perception.cloud import Cloud
from play_core.sensing import Observation, View

_WIDEST_PX, _QUALITY = 320, 90
_REACH_M, _CELL_M, _BELOW_HAND_M, _OWN_M = 1.2, 0.01, 0.1, 0.008


@dataclass(frozen=True, eq=False)
class Shot:
    """A view, compressed."""

    camera: Camera
    jpeg: Array
    png: Array
    is_on_hand: bool


@dataclass(frozen=True, eq=False)
class Start:
    """`things` are those that the tasks name. The hand is open, at `hand`, and the arm at home.

    `stills` are the streams' first pictures, at a model's size. They may look unlike the snapshots.
    """

    shots: dict[str, Shot]
    things: dict[str, Thing]
    hand: Array
    stills: dict[str, Array]

    @staticmethod
    def of(
        scene: Observation,
        things: Mapping[str, Thing],
        hand: Array,
        on_hand: Collection[str],
        stills: Mapping[str, Array],
    ) -> "Start":
        shots = {name: _shot(view, name in on_hand) for name, view in sorted(scene.views.items())}
        return Start(shots, dict(things), hand, dict(stills))

    @cached_property
    def scene(self) -> Observation:
        views = {}
        for name, shot in self.shots.items():
            counts = np.asarray(cv2.imdecode(shot.png, cv2.IMREAD_UNCHANGED))
            views[name] = View(shot.camera, decode_jpeg(shot.jpeg), depth_from_counts(counts))
        return Observation(views)

    @cached_property
    def seen(self) -> tuple[Array, Array, Array]:
        """Points below the hand, their colours, and for each its thing's place in `things`, or else -1."""
        views = self.scene.views.values()
        points_m = np.vstack([view.points_m(2).reshape(-1, 3) for view in views])
        rgb = np.vstack([view.rgb[::2, ::2].reshape(-1, 3) for view in views])
        is_kept = (np.abs(points_m) < _REACH_M).all(axis=1) & (
            points_m[:, 2] < self.hand[2, 3] - _BELOW_HAND_M
        )
        return points_m[is_kept], rgb[is_kept], self.owners_of(points_m[is_kept])

    def owners_of(self, points_m: Array) -> Array:
        """As in `seen`."""
        gaps_m = [np.full(len(points_m), _OWN_M)]
        # A load has a thing's leaves or handle, but also what lies in it, which its own shape claims first.
        for thing in self.things.values():
            own_m, load_m = (
                tree.query(np.nan_to_num(points_m), distance_upper_bound=_OWN_M)[0]
                for tree in (thing.shape.tree, cKDTree(thing.load_m))
            )
            gaps_m.append(np.minimum(own_m, (load_m + _OWN_M) / 2))
        return np.asarray(np.argmin(gaps_m, axis=0) - 1)

    def floor_m(self, spots_m: Array) -> Array:
        """The height at each x and y of all that is no named thing. Under those, it is as beside them."""
        return np.asarray(self._heights_m[_cells(spots_m)])

    @cached_property
    def _heights_m(self) -> Array:
        points_m, _, owners = self.seen
        heights_m, fixed_m = np.full((round(2 * _REACH_M / _CELL_M),) * 2, -np.inf), points_m[owners < 0]
        np.maximum.at(heights_m, _cells(fixed_m), fixed_m[:, 2])
        # A thing's stray points would otherwise stay behind as a wall.
        is_covered = np.zeros(heights_m.shape, bool)
        is_covered[_cells(points_m[owners >= 0])] = True
        is_unknown = np.isinf(heights_m) | ndimage.binary_dilation(is_covered, np.ones((3, 3)))
        nearest = ndimage.distance_transform_edt(is_unknown, return_distances=False, return_indices=True)
        return np.asarray(ndimage.median_filter(heights_m[tuple(nearest)].clip(-_REACH_M), 3))


CLASSES = (Start, Shot, Camera, Thing, Cloud)
"""What an `Archive` of starts holds."""


def _cells(spots_m: Array) -> tuple[Array, Array]:
    cells = ((spots_m[..., :2] + _REACH_M) / _CELL_M).astype(int).clip(0, round(2 * _REACH_M / _CELL_M) - 1)
    return cells[..., 0], cells[..., 1]


def _shot(view: View, is_on_hand: bool) -> Shot:
    camera, stride = view.camera, -(-view.camera.width // _WIDEST_PX)
    rgb = np.ascontiguousarray(view.rgb[::stride, ::stride])
    depth_m = np.full(rgb.shape[:2], np.nan) if view.depth_m is None else view.depth_m[::stride, ::stride]
    matrix = np.diag([1 / stride, 1 / stride, 1.0]) @ camera.matrix
    jpeg, png = (
        np.frombuffer(one, np.uint8) for one in (encode_jpeg(rgb, _QUALITY), encode_depth_png(depth_m))
    )
    return Shot(Camera(rgb.shape[1], rgb.shape[0], matrix, camera.base_from_camera), jpeg, png, is_on_hand)

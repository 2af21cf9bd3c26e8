"""Finds the rigid motion that lays one region on another, and the turns that leave a region unchanged.

Two views of a thing overlap only in part. So a point without a neighbour in the other region counts
against a fit mainly where the other's cameras saw empty space.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.points import outline, thin
from play_core.geometry.poses import Array, invert, make_pose, transform, turn_about
from play_core.perception.anchors import TURNS, TURNS_RAD
from play_core.perception.icp import SHIFT, TILT, YAW, Target
from play_core.perception.layout import Region

_SEARCH_POINTS = 200
_FINE_POINTS = 1200
# Residuals beyond these scales fade out. They shrink, since a start may be off by a good part of the size.
_SCALES_M = (0.02, 0.015, 0.01, 0.007, 0.005, 0.004, 0.003, 0.003)
_FAR_M = 0.015
_UNSEEN_WEIGHT = 0.1
_SYMMETRIC_M = 0.00035
# What fills this much of its circle, seen from above, is given more leeway for noise.
_CIRCULAR = 0.82

# Round and flat things fit about as well tilted as not, so a tilt must earn its place.
_TILT_GAIN = 0.6
_TILT_RANGE_RAD = (np.radians(4), np.radians(50))
_TILT_START_RAD, _TILT_DIRECTIONS, _TILTED_YAWS = np.radians(28), 5, 4
_SURELY_UPRIGHT_M = 0.0006
_TIPS_RAD = np.radians([25, 55, 90])

# A knob is a tiny share of a cabinet, so the points this near a contact count again.
_FOCUS_M = 0.03
# Colour settles only what shape leaves open. Shading stays below this contrast.
_OTHER_COLOUR, _COLOUR_COST_M, _PAIRED_M = 22.0, 0.003, 0.006
_MOST_RECOLOURED = 0.12

_WITHIN_STEP_M, _WITHIN_STARTS, _WITHIN_KEPT = 0.015, 60, 24
_LEAST_COVERED = 0.5


@dataclass(frozen=True, eq=False)
class Fit:
    """`error_m` is the mean misplacement of the points that the other region contradicts."""

    scene_from_demo: Array
    error_m: float


def register(model: Region, target: Region, *, is_round: bool, focus_m: Array | None = None) -> Fit:
    """Lay `model` on `target`. A round model is not turned, since every turn would fit alike.

    `focus_m` is a spot on the model that matters more than the rest.
    """
    pair, axes = _Pair(model, target, focus_m), SHIFT if is_round else YAW
    starts = pair.starts(TURNS_RAD[:1] if is_round else TURNS_RAD)
    poses = pair.settle(starts, _SEARCH_POINTS, axes)
    poses = poses[pair.costs_m(poses, _SEARCH_POINTS).argsort()]
    upright = pair.settle(poses[:1], _FINE_POINTS, axes, _SCALES_M[-4:])
    (upright_m,) = pair.errors_m(upright, _FINE_POINTS)
    leaning = upright
    if upright_m > _SURELY_UPRIGHT_M:
        leaning = pair.settle(
            np.concatenate([upright, pair.tipped(poses[:_TILTED_YAWS])]), _SEARCH_POINTS, TILT
        )
        leaning = leaning[[pair.costs_m(leaning, _SEARCH_POINTS).argmin()]]
    tilted = pair.settle(leaning, _FINE_POINTS, TILT, _SCALES_M[-4:])
    (tilted_m,) = pair.errors_m(tilted, _FINE_POINTS)
    tilt_rad = np.arccos(np.clip(tilted[0, 2, 2], -1, 1))
    if _TILT_RANGE_RAD[0] < tilt_rad < _TILT_RANGE_RAD[1] and tilted_m < _TILT_GAIN * upright_m:
        return Fit(tilted[0], float(tilted_m))
    return Fit(upright[0], float(upright_m))


def register_tipped(model: Region, target: Region, *, is_round: bool) -> Fit:
    """Lay `model` on a target that may lean by any angle, or lie on its side."""
    pair = _Pair(model, target)
    turned = pair.starts(TURNS_RAD[:: TURNS if is_round else 2])
    poses = np.concatenate([pair.tipped(turned, tip_rad) for tip_rad in _TIPS_RAD])
    for kept in (8, 1):
        poses = pair.settle(poses, _SEARCH_POINTS, TILT)
        poses = poses[pair.costs_m(poses, _SEARCH_POINTS).argsort()[:kept]]
    poses = pair.settle(poses, _FINE_POINTS, TILT, _SCALES_M[-4:])
    return Fit(poses[0], float(pair.errors_m(poses, _FINE_POINTS)[0]))


def register_within(model: Region, host: Region, *, is_round: bool) -> Array | None:
    """The pose in which an upright model best covers a part of something larger; None if none does."""
    pair, top_m = _Pair(model, host), model.top_centre_m
    steps = np.unique(np.round(host.points_m / _WITHIN_STEP_M), axis=0, return_index=True)[1]
    spots_m = host.points_m[steps]
    # Both stand on the same level, as far as their lowest points show.
    spots_m[:, 2] = top_m[2] + host.heights_m[0] - model.heights_m[0]
    shifts = make_pose(thin(spots_m, _WITHIN_STARTS) - top_m)
    poses = (shifts[:, None] @ turn_about(top_m, TURNS_RAD[:1] if is_round else TURNS_RAD)).reshape(-1, 4, 4)
    for kept, scales_m in ((_WITHIN_KEPT, _SCALES_M), (3, _SCALES_M[-4:])):
        poses = poses[np.argsort(-pair.coverage(poses, _SEARCH_POINTS // 2))[:kept]]
        poses = pair.settle(poses, _SEARCH_POINTS, SHIFT if is_round else YAW, scales_m)
    coverage = pair.coverage(poses, _FINE_POINTS)
    return poses[coverage.argmax()] if coverage.max() >= _LEAST_COVERED else None


def symmetries_of(region: Region, focus_m: Array | None = None) -> Array:
    """The turns about the vertical (K, 4, 4) that lay a region on itself, from the identity on.

    With `focus_m`, they must keep that spot's surroundings, and the colours, as well as the whole shape.
    """
    pair = _Pair(region, region, focus_m)
    poses = pair.settle(pair.starts(TURNS_RAD), _SEARCH_POINTS, SHIFT)
    poses[0] = np.eye(4)
    is_circular = cv2.contourArea(outline(region.points_m)) > _CIRCULAR * np.pi * region.circle[1] ** 2
    fits = pair.errors_m(poses, _FINE_POINTS, unseen_weight=0.0) < _SYMMETRIC_M * (2.5 if is_circular else 1)
    if focus_m is not None:
        fits &= pair.focus_errors_m(poses, unseen_weight=0.0) < 2 * _SYMMETRIC_M
        fits &= pair.recoloured(poses, _FINE_POINTS) < _MOST_RECOLOURED
    fits[0] = True
    step = next(step for step in range(1, TURNS + 1) if TURNS % step == 0 and fits[::step].all())
    return poses[::step]


def is_round(symmetries: Array) -> bool:
    return len(symmetries) == TURNS


class _Pair:
    def __init__(self, model: Region, target: Region, focus_m: Array | None = None) -> None:
        self._model, self._target = model, target
        self._on_model, self._on_target = Target(model.cloud), Target(target.cloud)
        self._focus_m = np.empty((0, 3))
        if focus_m is not None:
            distances_m = np.linalg.norm(model.points_m - focus_m, axis=1)
            self._focus_m = thin(model.points_m[distances_m < distances_m.min() + _FOCUS_M], _SEARCH_POINTS)

    def starts(self, yaws_rad: Array) -> Array:
        shift = make_pose(self._target.top_centre_m - self._model.top_centre_m)
        return shift @ turn_about(self._model.top_centre_m, yaws_rad)

    def tipped(self, poses: Array, tip_rad: float = _TILT_START_RAD) -> Array:
        """Each pose leaning in several directions, with the middles of the two regions together."""
        around_rad = np.arange(_TILT_DIRECTIONS) * 2 * np.pi / _TILT_DIRECTIONS
        axes = np.column_stack([np.cos(around_rad), np.sin(around_rad), 0 * around_rad])
        tips = make_pose(0 * axes, Rotation.from_rotvec(tip_rad * axes))
        tipped = (tips[:, None] @ poses).reshape(-1, 4, 4)
        middles_m = transform(tipped, self._model.points_m.mean(axis=0)[None])[:, 0]
        return np.asarray(make_pose(self._target.points_m.mean(axis=0) - middles_m) @ tipped)

    def settle(self, poses: Array, count: int, axes: Array, scales_m: tuple[float, ...] = _SCALES_M) -> Array:
        return self._on_target.settle(*self._model.cloud.sample(count), poses, scales_m, axes)

    def costs_m(self, poses: Array, count: int) -> Array:
        colour_m = _COLOUR_COST_M * self.recoloured(poses, count)
        return np.asarray(self.errors_m(poses, count) + self.focus_errors_m(poses) / 2 + colour_m)

    def errors_m(self, poses: Array, count: int, unseen_weight: float = _UNSEEN_WEIGHT) -> Array:
        model_m, target_m = thin(self._model.points_m, count), thin(self._target.points_m, count)
        there_m = _misplacement_m(transform(poses, model_m), self._target, self._on_target, unseen_weight)
        back_m = _misplacement_m(
            transform(invert(poses), target_m), self._model, self._on_model, unseen_weight
        )
        return np.asarray((there_m + back_m) / 2)

    def focus_errors_m(self, poses: Array, unseen_weight: float = _UNSEEN_WEIGHT) -> Array:
        if not len(self._focus_m):
            return np.zeros(len(poses))
        return _misplacement_m(transform(poses, self._focus_m), self._target, self._on_target, unseen_weight)

    def recoloured(self, poses: Array, count: int) -> Array:
        """Of the model's points that land on the target, the share that lands on another colour."""
        is_paired, is_alike, _ = self._pairing(poses, count)
        return np.asarray((is_paired & ~is_alike).sum(axis=1) / is_paired.sum(axis=1).clip(min=1))

    def coverage(self, poses: Array, count: int) -> Array:
        """The share of the model that lands on its own colour, less a heavy toll for any in empty space."""
        is_paired, is_alike, moved_m = self._pairing(poses, count)
        is_free = self._target.free_space.contains(moved_m.reshape(-1, 3)).reshape(is_paired.shape)
        return np.asarray((is_paired & is_alike).mean(axis=1) - 4 * (is_free & ~is_paired).mean(axis=1))

    def _pairing(self, poses: Array, count: int) -> tuple[Array, Array, Array]:
        sample = self._model.cloud.thinned(count)
        moved_m = transform(poses, sample.points_m)
        distances_m, nearest = self._on_target.nearest(moved_m, _PAIRED_M)
        return np.isfinite(distances_m), self._on_target.contrast(sample, nearest) < _OTHER_COLOUR, moved_m


def _misplacement_m(points_m: Array, region: Region, target: Target, unseen_weight: float) -> Array:
    """For each of K sets of points (K, N, 3)."""
    distances_m = np.minimum(target.nearest(points_m, _FAR_M)[0], _FAR_M)
    is_free = region.free_space.contains(points_m.reshape(-1, 3)).reshape(distances_m.shape)
    return np.asarray((distances_m * np.where(is_free, 1.0, unseen_weight)).mean(axis=1))

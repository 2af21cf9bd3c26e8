"""How a thing of unknown shape has moved and turned, from its outlines before and after.

A line that touches an outline spans, with the camera, a plane that touches the thing. So each view samples
the thing's support function: how far it reaches along a normal. Two views leave most of that function
open, so it is a Gaussian process here, with one kernel for each symmetry that the thing may have. The
thing's position enters linearly. For each yaw, the likelihood of all the planes then has a closed form.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from scipy.special import softmax

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, make_pose, turn_about

_PLANES = 24
_YAWS_RAD = 2 * np.pi * np.fft.fftfreq(72)
# A turn is right if it is this near the truth, or a turn that the thing's symmetry makes the same.
_RIGHT_WITHIN_RAD = np.radians(12.5)
# For each radian: enough to prefer the least of equal turns.
_TURN_COST = 0.005
# Sigmas are in the thing's radius, and lengths are distances between unit normals.
_SHAPE_SIGMA, _SHAPE_LENGTH = 0.35, 1.2
# Outlines are wrong by one of these, smoothly along their length. The last means that they do not fit.
_NOISE_SIGMAS = (0.007, 0.015, 0.03, 0.06)
_NOISE_LENGTH = 0.5
# Things mostly stay on the surface that they were on, but need not.
_RISE_SIGMAS = (0.01, 5.0)


@dataclass(frozen=True, eq=False)
class Tangents:
    """Planes through a camera that touch a thing: their outward normals, and the rays that touch, (K, 3)."""

    origin_m: Array
    normals: Array
    rays: Array
    is_clipped: bool

    def reaches_m(self, centre_m: Array) -> Array:
        return np.asarray(self.normals @ (self.origin_m - centre_m))

    def agree(self, other: "Tangents", share: float, gap_m: float) -> bool:
        """Whether the two planes that hold both cameras and touch the thing are the same for both."""
        centre_m, radius_m = sphere_of([self, other])
        baseline_m = other.origin_m - self.origin_m
        up = np.cross(baseline_m, centre_m - self.origin_m)
        if not (radius_m > 0 and np.linalg.norm(up) > 1e-3):
            return False
        up /= np.linalg.norm(up)
        out = np.cross(up, baseline_m) / np.linalg.norm(baseline_m)
        first, second = (np.arctan2(one.rays @ up, one.rays @ out) for one in (self, other))
        gaps_rad = np.abs([first.min() - second.min(), first.max() - second.max()])
        gap_rad = gaps_rad.min() if self.is_clipped or other.is_clipped else gaps_rad.max()
        return bool(gap_rad * ((centre_m - self.origin_m) @ out) <= share * radius_m + gap_m)


@dataclass(frozen=True, eq=False)
class Motion:
    """How likely it is that the outlines are of one shape (`fits`), and that the turn is right."""

    scene_from_demo: Array
    fits: float
    sureness: float


def tangents_of(crop: Camera, mask: Array, camera: Camera) -> Tangents | None:
    """Of a mask in a close-up from `camera`, less those where its image ends. None if too few are left."""
    if not mask.any():
        return None
    corners_xy = cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))).reshape(-1, 2).astype(float)
    angles_rad = np.linspace(0, 2 * np.pi, _PLANES, endpoint=False)
    directions = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    touching_xy = corners_xy[(corners_xy @ directions.T).argmax(axis=0)] + directions / 2
    rays = crop.rays(touching_xy)
    normals = np.cross(crop.rays(touching_xy + directions[:, ::-1] * (-1, 1)), rays)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    seen = camera.contains(camera.project(crop.position_m + rays)[0])
    if seen.mean() < 2 / 3:
        return None
    return Tangents(crop.position_m, normals[seen], rays[seen], not seen.all())


def sphere_of(views: Sequence[Tangents]) -> tuple[Array, float]:
    """The centre of the sphere that best fits the planes, and the thing's farthest reach from there."""
    normals = np.concatenate([view.normals for view in views])
    offsets_m = np.concatenate([view.reaches_m(np.zeros(3)) for view in views])
    centre_m = np.linalg.lstsq(np.column_stack([normals, np.ones(len(normals))]), offsets_m, rcond=None)[0][
        :3
    ]
    return centre_m, float((offsets_m - normals @ centre_m).max())


def _round(x: Array, y: Array, z: Array) -> list[Array]:
    return [np.hypot(x, y), z]


def _square(x: Array, y: Array, z: Array) -> list[Array]:
    return [np.maximum(abs(x), abs(y)), np.minimum(abs(x), abs(y)), z]


def _two_mirrors(x: Array, y: Array, z: Array) -> list[Array]:
    return [abs(x), abs(y), z]


def _half_turn(x: Array, y: Array, z: Array) -> list[Array]:
    level = np.hypot(x, y) + 1e-9
    return [(x * x - y * y) / level, 2 * x * y / level, z]


def _mirror(x: Array, y: Array, z: Array) -> list[Array]:
    return [x, abs(y), z]


def _irregular(x: Array, y: Array, z: Array) -> list[Array]:
    return [x, y, z]


# Each maps normals, in the hand's level frame, to where those that its symmetry relates coincide.
# With it goes the number of turns that leave such a thing the same.
_SYMMETRIES: tuple[tuple[Callable[[Array, Array, Array], list[Array]], int], ...] = (
    (_round, len(_YAWS_RAD)),
    (_square, 4),
    (_two_mirrors, 2),
    (_half_turn, 2),
    (_mirror, 1),
    (_irregular, 1),
)


def fit_motion(demo: Sequence[Tangents], scene: Sequence[Tangents], hand_yaw_rad: float) -> Motion:
    """The shift, and turn about the vertical, between two sets of views. The least of equal turns is given.

    A thing that has mirror planes is taken to be grasped along them, by a hand at `hand_yaw_rad`.
    """
    (then_m, radius_m), (now_m, _) = sphere_of(demo), sphere_of(scene)
    now_m[2] = then_m[2]
    planes = _Planes(demo, scene, then_m, now_m, radius_m, hand_yaw_rad)
    shape = len(_SYMMETRIES), len(_YAWS_RAD), len(_NOISE_SIGMAS), len(_RISE_SIGMAS)
    log_likelihoods, places = np.empty(shape), np.empty((*shape, 6))
    for kind, (fold, turns) in enumerate(_SYMMETRIES):
        period = len(_YAWS_RAD) // turns
        for step in range(period):
            fitted = planes.fit(fold, _YAWS_RAD[step])
            log_likelihoods[kind, step::period], places[kind, step::period] = fitted
    chances = softmax(log_likelihoods)

    orders = np.array([turns for _, turns in _SYMMETRIES])[:, None, None]
    errors_rad = np.angle(np.exp(1j * orders * (_YAWS_RAD[:, None] - _YAWS_RAD))) / orders
    by_yaw = chances.sum(axis=(2, 3))[..., None]
    is_right = np.abs(errors_rad) <= _RIGHT_WITHIN_RAD
    sureness = (by_yaw * is_right).sum(axis=(0, 1))
    answer = int(np.argmax(sureness - _TURN_COST * np.abs(_YAWS_RAD)))
    weights = chances * is_right[..., answer, None, None]
    weights /= weights.sum()
    yaw_rad = _YAWS_RAD[answer] + (weights.sum(axis=(2, 3)) * errors_rad[..., answer]).sum()
    before, after = np.tensordot(weights, places, 4).reshape(2, 3) * radius_m
    then_m, now_m = then_m + before, now_m + after
    motion = make_pose(now_m - then_m) @ turn_about(then_m, yaw_rad)
    return Motion(motion, float(chances[:, :, :-1].sum()), float(sureness[answer]))


class _Planes:
    """The demo's planes and then the scene's, each about a rough centre of the thing, in its radius."""

    def __init__(
        self,
        demo: Sequence[Tangents],
        scene: Sequence[Tangents],
        then_m: Array,
        now_m: Array,
        radius_m: float,
        hand_yaw_rad: float,
    ) -> None:
        views = [*demo, *scene]
        owners = np.repeat(np.arange(len(views)), [len(view.normals) for view in views])
        self._in_scene = owners >= len(demo)
        self._hand_yaw_rad = hand_yaw_rad
        self._normals = np.concatenate([view.normals for view in views])
        reaches_m = [view.reaches_m(then_m) for view in demo] + [view.reaches_m(now_m) for view in scene]
        x, y, z = self._normals.T
        then, now = ~self._in_scene, self._in_scene
        # The unknowns are x and y in the demo, z in both, x and y in the scene, and the rise.
        self._columns = np.column_stack(
            [x * then, y * then, z, x * now, y * now, z * now, np.concatenate(reaches_m) / radius_m]
        )
        along_outline = _matern(self._normals, _NOISE_LENGTH) * (owners[:, None] == owners)
        self._noise = along_outline + 0.1 * np.eye(len(owners))

    def fit(self, fold: Callable[[Array, Array, Array], list[Array]], yaw_rad: float) -> tuple[Array, Array]:
        """For each noise and rise: the log likelihood, and the centre's offsets in demo and scene (6,)."""
        x, y, z = self._normals.T
        level = (x + 1j * y) * np.exp(-1j * (self._hand_yaw_rad + yaw_rad * self._in_scene))
        folded = np.column_stack(fold(level.real, level.imag, z))
        shape = 1 + _SHAPE_SIGMA**2 * _matern(folded, _SHAPE_LENGTH)
        # A box's support function is linear in the folded normal.
        if fold is not _round:
            shape += _SHAPE_SIGMA**2 * folded @ folded.T
        log_likelihoods = np.empty((len(_NOISE_SIGMAS), len(_RISE_SIGMAS)))
        places = np.empty((*log_likelihoods.shape, 6))
        for row, noise in enumerate(_NOISE_SIGMAS):
            factor = np.linalg.cholesky(shape + noise**2 * self._noise)
            white = solve_triangular(factor, self._columns, lower=True, check_finite=False)
            gram = white.T @ white
            for column, rise in enumerate(_RISE_SIGMAS):
                precision = gram[:6, :6] + np.diag([1, 1, 1, 1, 1, rise**-2])
                place = np.linalg.solve(precision, gram[:6, 6])
                cost = gram[6, 6] - gram[:6, 6] @ place + np.linalg.slogdet(precision)[1]
                log_likelihoods[row, column] = -cost / 2 - np.log(rise) - np.log(factor.diagonal()).sum()
                places[row, column] = place + np.array([0, 0, 0, 0, 0, place[2]])
        return log_likelihoods, places


def _matern(points: Array, length: float) -> Array:
    """Matérn 3/2, since support functions have corners."""
    distances = np.sqrt(3) / length * cdist(points, points)
    return np.asarray((1 + distances) * np.exp(-distances))

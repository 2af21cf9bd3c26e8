"""Finds points of one image in another, to a fraction of a pixel where their surroundings look alike."""

from dataclasses import dataclass

import cv2
import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.cloud import lab_image
from play_core.perception.feature_map import FeatureMap, interpolate, peak_xy, rescale, resize
from play_core.perception.match_refinement import Estimate, Refiner
from play_core.perception.patch_pairs import PatchPairs, pair_patches
from play_core.perception.point_pairs import LocalMotion, pair_corners

ACCEPTED_CONFIDENCE = 0.6

# Scores are kept on a grid this many times finer than the patches, so that small things keep their colour.
_CELLS_PER_PATCH = 4
# A wholly different colour costs this much similarity. Lightness counts less, since it follows the light.
_COLOUR_COST = 0.3
_COLOUR_SIGMA_LAB = np.array([60.0, 20.0, 20.0], np.float32)
# A point moves with its neighbours unless another place scores this much better.
_NEIGHBOUR_BONUS = 0.1
# A point's score is the best within this many patches, since features place it no better.
_NEAR_PATCHES = 0.75
# A point is on a blank area if the colours within about this many patches of it are all one.
_BLANK_PATCHES = 1.0
# Peaks closer than this, in patches, are one peak.
_PEAK_RADIUS_PATCHES = 2.5

# Each piece of evidence counts for nothing at the first value, and fully at the second.
_SCORE_RANGE = (0.5, 0.8)
_LEAD_RANGE = (-0.03, 0.08)
_SUPPORT_RANGE = (0.3, 0.65)
_CORRELATION_RANGE = (0.85, 0.98)
_CONTRAST_RANGE = (0.005, 0.02)
_OUTSIDE_RANGE_PATCHES = (0.1, 0.4)


@dataclass(frozen=True, eq=False)
class Matches:
    """For each point, its best pixel `xy` (N, 2) in B, a `confidence` from 0 to 1, and whether to use it."""

    xy: Array
    confidence: Array
    accepted: Array


def match_points(backbone: Backbone, image_a: Array, image_b: Array, points_xy: Array) -> Matches:
    """Find pixels (N, 2) of one uint8 image, RGB or grey, in another of any size.

    Raises BadInput for any other image, and for a point that is not in A.
    """
    rgb_a, rgb_b = _as_rgb(image_a, "first"), _as_rgb(image_b, "second")
    points = np.asarray(points_xy, float)
    if points.size and points.shape[-1:] != (2,):
        raise BadInput(f"points: have shape {points.shape}; give an x and a y for each")
    points = points.reshape(-1, 2)
    _check_inside(points, rgb_a)
    xy, confidence = np.empty_like(points), np.empty(len(points))
    if len(points):
        matcher = _Matcher(backbone, rgb_a, rgb_b)
        for index, point in enumerate(points):
            xy[index], confidence[index] = matcher.match(point)
    return Matches(xy, confidence, confidence >= ACCEPTED_CONFIDENCE)


def _as_rgb(image: Array, which: str) -> Array:
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in {(), (3,)} or not image.size:
        raise BadInput(f"the {which} image is {image.dtype} of shape {image.shape}; give 8-bit RGB or grey")
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else np.ascontiguousarray(image)


def _check_inside(points_xy: Array, image: Array) -> None:
    height, width = image.shape[:2]
    inside = ((points_xy >= -0.5) & (points_xy <= (width - 0.5, height - 0.5))).all(axis=1)
    if not inside.all():
        x, y = points_xy[np.argmin(inside)]
        raise BadInput(
            f"point {np.argmin(inside) + 1}, ({x:g}, {y:g}), is outside the first image; "
            f"give x from 0 to {width - 1} and y from 0 to {height - 1}"
        )


class _Side:
    """One of the two images, as features and as colours on the grid of cells."""

    def __init__(self, rgb: Array, features: FeatureMap) -> None:
        self.features = features
        self._cells = features.grid_size[0] * _CELLS_PER_PATCH, features.grid_size[1] * _CELLS_PER_PATCH
        self.colours = cv2.GaussianBlur(lab_image(resize(rgb, self._cells)), (0, 0), 0.7) / _COLOUR_SIGMA_LAB
        window = (2 * round(_BLANK_PATCHES * _CELLS_PER_PATCH) + 1,) * 2
        variance = cv2.blur(self.colours**2, window) - cv2.blur(self.colours, window) ** 2
        self.contrast = np.sqrt(np.maximum(variance.sum(axis=-1), 0))

    def sample(self, cells: Array, points_xy: Array) -> Array:
        return interpolate(np.atleast_3d(cells), rescale(points_xy, self.features.size_px, self._cells))

    def scores(self, other: "_Side", point_xy: Array) -> Array:
        """How like a point of the other image each cell is."""
        similarity = resize(self.features.features @ other.features.at(point_xy), self._cells)
        difference = self.colours - other.sample(other.colours, point_xy)
        unlike = 1 - np.exp(-0.5 * np.einsum("ijk,ijk->ij", difference, difference))
        return np.asarray(similarity - _COLOUR_COST * unlike)

    def peak_xy(self, scores: Array) -> Array:
        return rescale(peak_xy(scores), self._cells, self.features.size_px)

    def margin(self, scores: Array, point_xy: Array) -> tuple[float, float]:
        """The best score near a point, and its lead over the best elsewhere."""
        x, y = rescale(point_xy, self.features.size_px, self._cells)
        rows, columns = np.ogrid[: scores.shape[0], : scores.shape[1]]
        distances = np.hypot(columns - x, rows - y) / _CELLS_PER_PATCH
        here = float(scores.max(where=distances <= _NEAR_PATCHES, initial=0))
        return here, here - float(scores.max(where=distances > _PEAK_RADIUS_PATCHES, initial=0))


def _balance_colours(a: _Side, b: _Side, pairs: PatchPairs) -> None:
    """Remove the images' difference in cast and saturation, so that even a grey one matches a colour one."""
    paired = len(pairs.xy_a) > 0
    samples = [
        side.sample(side.colours, xy if paired else side.features.centres_xy)
        for side, xy in ((a, pairs.xy_a), (b, pairs.xy_b))
    ]
    # The floor keeps the few colourful things of a drab scene from being scaled by noise.
    spreads = np.maximum([sample.std(axis=0) for sample in samples], 0.02)
    for side, sample, spread in zip((a, b), samples, spreads, strict=True):
        side.colours = (side.colours - sample.mean(axis=0)) * spreads.min(axis=0) / spread


class _Matcher:
    def __init__(self, backbone: Backbone, rgb_a: Array, rgb_b: Array) -> None:
        self._pairs = pair_patches(backbone, rgb_a, rgb_b)
        self._a, self._b = _Side(rgb_a, self._pairs.a), _Side(rgb_b, self._pairs.b)
        _balance_colours(self._a, self._b, self._pairs)
        self._corners = pair_corners(rgb_a, rgb_b)
        self._refiner = Refiner(backbone, rgb_a, rgb_b, self._pairs.a.patch_px)

    def match(self, point_xy: Array) -> tuple[Array, float]:
        """The point's pixel in B, and the confidence in it."""
        scores = self._b.scores(self._a, point_xy)
        found, support = self._find(point_xy, scores)
        xy = np.clip(found.xy_b, 0, np.subtract(self._pairs.b.size_px, 1))

        score, lead = self._b.margin(scores, xy)
        _, lead_back = self._a.margin(self._a.scores(self._b, xy), point_xy)
        # Either kind of evidence is enough: a moved object has only the first, a repeated pattern the second.
        by_look = _ramp(score, _SCORE_RANGE) * _ramp(min(lead, lead_back), _LEAD_RANGE)
        by_geometry = _ramp(support, _SUPPORT_RANGE) * _ramp(found.correlation, _CORRELATION_RANGE)
        outside_patches = float(np.linalg.norm(xy - found.xy_b)) / self._pairs.b.patch_px
        in_view = 1 - _ramp(outside_patches, _OUTSIDE_RANGE_PATCHES)
        marked = _ramp(self._a.sample(self._a.contrast, point_xy).item(), _CONTRAST_RANGE)
        return xy, in_view * marked * (1 - (1 - by_look) * (1 - by_geometry))

    def _find(self, point_xy: Array, scores: Array) -> tuple[Estimate, float]:
        """Where neighbours carry the point, and the share that agree; failing that, its best look-alike."""
        if motion := self._corners.local_motion(point_xy):
            found = self._refiner.align(_carry(point_xy, motion))
            if found.correlation >= _CORRELATION_RANGE[0] and self._looks_right(found, scores):
                return found, motion.support
        if motion := self._pairs.local_motion(point_xy):
            start = _carry(point_xy, motion)
            if self._looks_right(start, scores):
                return self._refiner.refine(start, with_surroundings=True), motion.support
        start = Estimate(point_xy, self._b.peak_xy(scores), self._pairs.jacobian)
        return self._refiner.refine(start, with_surroundings=False), 0.0

    def _looks_right(self, estimate: Estimate, scores: Array) -> bool:
        return bool(self._b.margin(scores, estimate.xy_b)[0] + _NEIGHBOUR_BONUS >= scores.max())


def _carry(point_xy: Array, motion: LocalMotion) -> Estimate:
    return Estimate(point_xy, motion.b_from_a @ [*point_xy, 1], motion.b_from_a[:, :2])


def _ramp(value: float, limits: tuple[float, float]) -> float:
    return float(np.interp(value, limits, (0.0, 1.0)))

"""Pairs of points in two images, and the motion that they suggest for the places between them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from play_core.geometry.poses import Array
from play_core.perception.feature_map import rescale, resize

_NEIGHBOURS = 24
# Any three pairs fit an affine map, and smooth features make a few more fit by chance.
_MIN_INLIERS = 8
# No surface is seen this many times longer in one image than in the other and still matched.
_MAX_STRETCH = 4.0
# The whole image follows one turn and scale this many times less closely than a region does its own map.
_OVERALL_SLACK = 1.7

_SIFT_PIXELS = 600_000
_SIFT_POINTS = 3000
_SIFT_RATIO = 0.8
_SIFT_TOLERANCE_PX = 4.0


@dataclass(frozen=True, eq=False)
class LocalMotion:
    """The affine map (2, 3) that a point's neighbours follow, and the share of them that do."""

    b_from_a: Array
    support: float


class PointPairs:
    """Of pairs that are right to within `tolerance_px` of B, those `kept` move as their neighbours do."""

    def __init__(self, xy_a: Array, xy_b: Array, tolerance_px: float) -> None:
        self.kept = _keep_neighbours(xy_a, xy_b)
        self.xy_a, self.xy_b = xy_a[self.kept], xy_b[self.kept]
        self._tolerance_px = tolerance_px

    def overall_jacobian(self) -> Array | None:
        """The turn and scale (2, 2) that most pairs follow roughly, if they agree."""
        if len(self.xy_a) < _MIN_INLIERS:
            return None
        b_from_a, inliers = cv2.estimateAffinePartial2D(
            self.xy_a, self.xy_b, ransacReprojThreshold=_OVERALL_SLACK * self._tolerance_px
        )
        return b_from_a[:, :2] if _is_plausible(b_from_a, inliers) else None

    def local_motion(self, point_xy: Array) -> LocalMotion | None:
        """How the surroundings of a point of A have moved, if they agree."""
        if len(self.xy_a) < _MIN_INLIERS:
            return None
        near = np.argsort(np.linalg.norm(self.xy_a - point_xy, axis=1))[:_NEIGHBOURS]
        b_from_a, inliers = cv2.estimateAffine2D(
            self.xy_a[near], self.xy_b[near], ransacReprojThreshold=self._tolerance_px, maxIters=200
        )
        if not _is_plausible(b_from_a, inliers):
            return None
        return LocalMotion(b_from_a, float(inliers.sum()) / _NEIGHBOURS)


def pair_corners(rgb_a: Array, rgb_b: Array) -> PointPairs:
    """SIFT pairs. They need texture, but bear any turn and tell apart what DINOv2 sees as one material."""
    xy_a, descriptors_a, _ = _corners(rgb_a)
    xy_b, descriptors_b, step_px = _corners(rgb_b)
    pairs = np.empty((0, 4))
    if min(len(xy_a), len(xy_b)) >= _MIN_INLIERS:
        distances = np.sqrt(np.maximum(2 - 2 * descriptors_a @ descriptors_b.T, 0))
        best, second = np.partition(distances, 1, axis=1)[:, :2].T
        forward = distances.argmin(axis=1)
        good = (best < _SIFT_RATIO * second) & (best <= distances.min(axis=0)[forward])
        # SIFT repeats a corner for each of its directions.
        pairs = np.unique(np.hstack([xy_a[good], xy_b[forward[good]]]), axis=0)
    return PointPairs(pairs[:, :2], pairs[:, 2:], _SIFT_TOLERANCE_PX * step_px)


def _corners(rgb: Array) -> tuple[Array, Array, float]:
    """Pixels (N, 2), unit RootSIFT descriptors (N, 128), and how many times the image was shrunk for them."""
    height, width = rgb.shape[:2]
    step_px = max(1.0, float(np.sqrt(width * height / _SIFT_PIXELS)))
    size = max(1, round(width / step_px)), max(1, round(height / step_px))
    grey = resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), size)
    corners, descriptors = cv2.SIFT.create(_SIFT_POINTS).detectAndCompute(grey, None)
    if not corners:
        return np.empty((0, 2)), np.empty((0, 128)), step_px
    xy = rescale(np.array([corner.pt for corner in corners]), size, (width, height))
    return xy, np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1)), step_px


def _is_plausible(b_from_a: Array | None, inliers: Array) -> bool:
    if b_from_a is None or inliers.sum() < _MIN_INLIERS or not np.isfinite(b_from_a).all():
        return False
    longest, shortest = np.linalg.svd(b_from_a[:, :2], compute_uv=False)
    return bool(np.linalg.det(b_from_a[:, :2]) > 0 and longest < _MAX_STRETCH * shortest)


def _keep_neighbours(xy_a: Array, xy_b: Array, count: int = 8) -> Array:
    """Which pairs have at least half of their nearest pairs in A among their nearest in B."""
    if len(xy_a) <= 2 * count:
        return np.zeros(len(xy_a), bool)
    in_a = KDTree(xy_a).query(xy_a, count + 1)[1][:, 1:]
    in_b = KDTree(xy_b).query(xy_b, 2 * count)[1]
    return np.asarray((in_a[:, :, None] == in_b[:, None, :]).any(axis=2).mean(axis=1) >= 0.5)

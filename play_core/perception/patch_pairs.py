"""How two images relate at the scale of patches: which patches match, and how each region has moved."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import FeatureMap, describe

# About 520 px square, the size at which DINOv2 was last trained. Cost grows faster than the count.
_PATCHES = 1300
_PREVIEW_PATCHES = 300
# Features bear this much difference in scale; beyond it, the images are described again.
_SCALE_TOLERANCE = 1.4
_NEIGHBOURS = 24
# How far a pair may lie from a motion and still follow it, in patches.
_LOCAL_TOLERANCE = 0.9
_OVERALL_TOLERANCE = 1.5
# Any three pairs fit an affine map, and smooth features make a few more fit by chance.
_MIN_INLIERS = 8
# No surface is seen this many times longer in one image than in the other and still matched.
_MAX_STRETCH = 4.0


@dataclass(frozen=True, eq=False)
class LocalMotion:
    """The affine map (2, 3) that a point's neighbours follow, and the share of them that do."""

    b_from_a: Array
    support: float


class PatchPairs:
    """The patches of two feature maps that are each other's best match and move as their neighbours do."""

    def __init__(self, a: FeatureMap, b: FeatureMap) -> None:
        self.a, self.b = a, b
        similarity = a.flat @ b.flat.T
        forward = similarity.argmax(axis=1)
        mutual = np.flatnonzero(similarity.argmax(axis=0)[forward] == np.arange(len(forward)))
        self.xy_a, self.xy_b = a.centres_xy[mutual], b.centres_xy[forward[mutual]]
        coherent = _keep_neighbours(self.xy_a, self.xy_b)
        self.xy_a, self.xy_b = self.xy_a[coherent], self.xy_b[coherent]
        self.mean_similarity = float(
            similarity[mutual, forward[mutual]][coherent].sum() / max(coherent.sum(), 1)
        )

    def overall_jacobian(self) -> Array:
        """The turn and scale (2, 2) that most pairs follow roughly; none, if they don't agree."""
        if len(self.xy_a) >= _MIN_INLIERS:
            b_from_a, inliers = cv2.estimateAffinePartial2D(
                self.xy_a, self.xy_b, ransacReprojThreshold=_OVERALL_TOLERANCE * self.b.patch_px
            )
            if b_from_a is not None and inliers.sum() >= _MIN_INLIERS and np.linalg.det(b_from_a[:, :2]) > 0:
                return b_from_a[:, :2]
        return np.eye(2) * self.b.patch_px / self.a.patch_px

    def local_motion(self, point_xy: Array) -> LocalMotion | None:
        """How the surroundings of a point of A have moved, if they agree."""
        if len(self.xy_a) < _MIN_INLIERS:
            return None
        near = np.argsort(np.linalg.norm(self.xy_a - point_xy, axis=1))[:_NEIGHBOURS]
        b_from_a, inliers = cv2.estimateAffine2D(
            self.xy_a[near],
            self.xy_b[near],
            ransacReprojThreshold=_LOCAL_TOLERANCE * self.b.patch_px,
            maxIters=200,
        )
        if b_from_a is None or inliers.sum() < _MIN_INLIERS or not np.isfinite(b_from_a).all():
            return None
        longest, shortest = np.linalg.svd(b_from_a[:, :2], compute_uv=False)
        if not (np.linalg.det(b_from_a[:, :2]) > 0 and longest < _MAX_STRETCH * shortest):
            return None
        return LocalMotion(b_from_a, float(inliers.sum()) / _NEIGHBOURS)


def _keep_neighbours(xy_a: Array, xy_b: Array, count: int = 8) -> Array:
    """Which pairs have at least half of their nearest pairs in A among their nearest in B."""
    if len(xy_a) <= 2 * count:
        return np.zeros(len(xy_a), bool)
    in_a = KDTree(xy_a).query(xy_a, count + 1)[1][:, 1:]
    in_b = KDTree(xy_b).query(xy_b, 2 * count)[1]
    return np.asarray((in_a[:, :, None] == in_b[:, None, :]).any(axis=2).mean(axis=1) >= 0.5)


def pair_patches(backbone: Backbone, rgb_a: Array, rgb_b: Array) -> PatchPairs:
    """Pair two images' patches, with B seen at the quarter turn and the scale that suit A."""
    turns = _best_quarter_turns(backbone, rgb_a, rgb_b)
    a = describe(backbone, rgb_a, _PATCHES)
    pairs = PatchPairs(a, describe(backbone, rgb_b, _PATCHES, quarter_turns=turns))
    zoom = np.sqrt(np.linalg.det(pairs.overall_jacobian())) * pairs.a.patch_px / pairs.b.patch_px
    if zoom > _SCALE_TOLERANCE:
        patches = max(_PATCHES / zoom**2, _PREVIEW_PATCHES)
        rescaled = PatchPairs(a, describe(backbone, rgb_b, patches, quarter_turns=turns))
    elif zoom < 1 / _SCALE_TOLERANCE:
        rescaled = PatchPairs(describe(backbone, rgb_a, max(_PATCHES * zoom**2, _PREVIEW_PATCHES)), pairs.b)
    else:
        return pairs
    return max(pairs, rescaled, key=lambda candidate: candidate.mean_similarity)


def _best_quarter_turns(backbone: Backbone, rgb_a: Array, rgb_b: Array) -> int:
    a = describe(backbone, rgb_a, _PREVIEW_PATCHES)
    scores = []
    for turns in range(4):
        b = describe(backbone, rgb_b, _PREVIEW_PATCHES, quarter_turns=turns)
        similarity = a.flat @ b.flat.T
        scores.append(similarity.max(axis=0).mean() + similarity.max(axis=1).mean())
    return int(np.argmax(scores))

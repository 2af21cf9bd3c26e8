"""Which DINOv2 patches of two images match, once one is turned and scaled to suit the other."""

import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import FeatureMap, describe
from play_core.perception.point_pairs import PointPairs

# About 520 px square, the size at which DINOv2 was last trained. Cost grows faster than the count.
_PATCHES = 1300
_PREVIEW_PATCHES = 300
# Features bear this much difference in scale; beyond it, the images are described again.
_SCALE_TOLERANCE = 1.4
_TOLERANCE_PATCHES = 0.9


class PatchPairs(PointPairs):
    """The patches of two feature maps that are each other's best match.

    `jacobian` (2, 2) is their overall turn and scale or, if they don't agree, that of the patch grids.
    """

    def __init__(self, a: FeatureMap, b: FeatureMap) -> None:
        self.a, self.b = a, b
        similarity = a.flat @ b.flat.T
        forward = similarity.argmax(axis=1)
        mutual = np.flatnonzero(similarity.argmax(axis=0)[forward] == np.arange(len(forward)))
        super().__init__(a.centres_xy[mutual], b.centres_xy[forward[mutual]], _TOLERANCE_PATCHES * b.patch_px)
        similarities = similarity[mutual, forward[mutual]][self.kept]
        self.mean_similarity = float(similarities.mean()) if len(similarities) else 0.0
        jacobian = self.overall_jacobian()
        self.jacobian = np.eye(2) * b.patch_px / a.patch_px if jacobian is None else jacobian


def pair_patches(backbone: Backbone, rgb_a: Array, rgb_b: Array) -> PatchPairs:
    """Pair two images' patches, with B seen at the quarter turn and the scale that suit A."""
    turns = _best_quarter_turns(backbone, rgb_a, rgb_b)
    a = describe(backbone, rgb_a, _PATCHES)
    pairs = PatchPairs(a, describe(backbone, rgb_b, _PATCHES, quarter_turns=turns))
    zoom = np.sqrt(np.linalg.det(pairs.jacobian)) * pairs.a.patch_px / pairs.b.patch_px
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

"""What one object of a demo looks like, and how much a picture without depth looks like it."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import describe_view, resize
from play_core.perception.silhouette import Outline, Shape, close_up, widen
from play_core.sensing import Observation, View

# Enough for a patch or two on something a thirtieth of the image wide.
_SEARCH_PATCHES = 1200
_CELLS_PER_PATCH = 4
# A surface keeps its share of red and of blue in any white light; its brightness may halve or double.
_CHROMA_SIGMA = 0.035
_LOG_BRIGHTNESS_SIGMA = 0.7
# Added to each channel, so that noise in dark pixels does not pass for colour.
_BLACK_LEVEL = 12.0
_PALETTE_SIZE = 300
# A pixel's colour is the object's when it is near this many of the palette, so that strays don't count.
_PALETTE_QUORUM = 10
# The same object from another side scores 0.7 or more in both; most other things fail one.
_MIN_FEATURE_LIKENESS = 0.62
MIN_COLOUR_LIKENESS = 0.6
# Depth this near to a point's own shows that the camera sees the point.
_SEEN_WITHIN_M = 0.01
_MIN_SEEN_SHARE = 0.1


class Palette:
    """The colours within some outlines."""

    def __init__(self, outlines: Sequence[Outline]) -> None:
        pixels = np.concatenate([_inner_pixels(outline) for outline in outlines])
        self._tree = KDTree(_colours_of(pixels[np.linspace(0, len(pixels) - 1, _PALETTE_SIZE).astype(int)]))

    def match(self, rgb: Array) -> Array:
        """From 0 to 1, how well each pixel's colour fits the object."""
        distances, _ = self._tree.query(_colours_of(rgb), [_PALETTE_QUORUM], distance_upper_bound=3.0)
        return np.asarray(np.exp(-0.5 * distances[..., 0] ** 2), np.float32)


class ObjectTemplate:
    """The features and colours within an object's outlines, in close-ups of the usual size."""

    def __init__(self, backbone: Backbone, outlines: Sequence[Outline]) -> None:
        self._backbone = backbone
        self.palette = Palette(outlines)
        self._features = np.concatenate([self._features_in(outline) for outline in outlines])

    def search(self, view: View) -> Array:
        """A small image of how much each part of a view looks like the object."""
        features = describe_view(self._backbone, view, _SEARCH_PATCHES)
        cells = features.grid_size[0] * _CELLS_PER_PATCH, features.grid_size[1] * _CELLS_PER_PATCH
        similarity = resize((features.features @ self._features.T).max(axis=-1), cells)
        colour = cv2.GaussianBlur(self.palette.match(resize(view.rgb, cells)), (0, 0), 1.0)
        return np.asarray(similarity * (1 + colour) / 2)

    def recognise(self, outline: Outline) -> float:
        """How like the object the inside of an outline is; 0 if either features or colour rule it out."""
        if not outline.mask.any():
            return 0.0
        colour = float(self.palette.match(_inner_pixels(outline)).mean())
        if not colour >= MIN_COLOUR_LIKENESS:
            return 0.0
        features = float((self._features_in(outline) @ self._features.T).max(axis=1).mean())
        return features * colour if features >= _MIN_FEATURE_LIKENESS else 0.0

    def _features_in(self, outline: Outline) -> Array:
        features = self._backbone.patch_features([outline.view.rgb])[0]
        cover = resize(outline.mask.astype(np.float32), (features.shape[1], features.shape[0]))
        return np.asarray(features[cover > cover.max() / 2])


def _colours_of(rgb: Array) -> Array:
    """Colours (..., 3) in which a distance of 1 is about what a change of light does."""
    levels = rgb.astype(np.float32) + _BLACK_LEVEL
    total = levels.sum(axis=-1, keepdims=True)
    return np.concatenate(
        [levels[..., ::2] / total / _CHROMA_SIGMA, np.log(total) / _LOG_BRIGHTNESS_SIGMA], -1
    )


def _inner_pixels(outline: Outline) -> Array:
    """The colours (N, 3) inside an outline and away from its edge, where they mix with the background's."""
    inner = ~widen(~outline.mask, 2)
    return np.asarray(outline.view.rgb[inner if inner.any() else outline.mask])


def demo_outlines(demo_observation: Observation, shape: Shape) -> list[Outline]:
    """From every view whose depth shows the shape. Raises AnchorNotFound if none does."""
    views = sorted(demo_observation.views.values(), key=lambda view: view.digest)
    outlines = [outline for view in views if (outline := _demo_outline(view, shape))]
    if not outlines:
        raise AnchorNotFound("no camera of the demo sees the object")
    return outlines


def _demo_outline(view: View, shape: Shape) -> Outline | None:
    crop = close_up(view, shape.centre_m, shape.radius_m)
    if crop is None or view.depth_m is None:
        return None
    seen, pixels, depths_m = view.camera.look_up(shape.points_m)
    seen[seen] = np.abs(view.depth_m[pixels] - depths_m) < _SEEN_WITHIN_M
    if seen.mean() < _MIN_SEEN_SHARE:
        return None
    return Outline(crop, shape.draw(crop.camera, np.eye(4), shape.points_m[seen]))

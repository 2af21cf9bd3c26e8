"""Cuts one thing out of a close-up: what looks more like the thing than like the close-up's edge."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import FeatureMap, interpolate, rescale, resize
from play_core.perception.object_template import MIN_COLOUR_LIKENESS, Palette
from play_core.perception.silhouette import SIDE_PX, Outline, close_up, cut_out, widen
from play_core.perception.tangent_fit import Tangents, tangents_of
from play_core.sensing import View

_SCALE = 2
# The edge's third likest patch counts, so that a sliver of the thing in the edge does not hide it.
_EDGE_QUORUM = 3
# Shade keeps a surface's shares of red and blue, to about this much.
_SHADE_CHROMA = (0.014, 0.04)
_TINT_SHARE = 0.35
_SHADE_BRIGHTNESS = (0.3, 1.1)
_GROUND_SAMPLES = 300
# A stripe of the ground's colour splits a thing, so pieces count down to this share of the largest.
_LEAST_PIECE = 0.04
# If less than this differs from the ground in hue, the thing is itself a darker shade of the ground's hue.
_LEAST_COLOURED_SHARE = 0.3
# How much two views may differ over the top and bottom of one thing: a share of its radius, and calibration.
_GAP_SHARE, _GAP_M = 0.15, 0.004


@dataclass(frozen=True, eq=False)
class Cutout:
    """A thing in one camera: its outline, the planes that touch it, and its patches' features (N, C).

    It is not whole if it runs out of the close-up.
    """

    outline: Outline
    tangents: Tangents
    features: Array
    is_whole: bool

    @property
    def small_outline(self) -> Outline:
        """In a close-up of the usual size."""
        view, size = self.outline.view, (SIDE_PX, SIDE_PX)
        mask = resize(self.outline.mask.astype(np.float32), size) > 0.5
        return Outline(View(view.camera.resized(*size), resize(view.rgb, size)), mask)


@dataclass(frozen=True, eq=False)
class Window:
    """A close-up from `camera`, and its features."""

    camera: Camera
    view: View
    features: FeatureMap

    def features_at(self, points_m: Array) -> Array:
        """Unit features (N, C) at points (N, 3)."""
        return self.features.at(self.view.camera.project(points_m)[0])

    def plainness_at(self, point_m: Array) -> float:
        """How like the window's edge a point looks: near 1 on a table, and low on a thing in the window."""
        cell_xy = rescale(
            self.view.camera.project(point_m)[0], self.features.size_px, self.features.grid_size
        )
        return float(interpolate(self._plainness[..., None], cell_xy)[0])

    def cut(
        self, descriptors: Array, seed_m: Array, share: float = 0.0, palette: Palette | None = None
    ) -> Cutout | None:
        """The thing with features like `descriptors` (N, C) that is nearest to a point, if there is one.

        A neighbour is unlike the edge too. To leave it out, ask for patches that reach a `share` of the
        best likeness, or for the colours of a palette.
        """
        likeness = (self.features.features @ descriptors.T).max(axis=-1)
        lead = resize(likeness - np.maximum(self._plainness, share * likeness.max()), self.features.size_px)
        rough = _part_nearest(lead > 0, self.view.camera.project(seed_m)[0])
        if not rough.any():
            return None
        possible = widen(rough, 1.5 * self.features.patch_px)
        possible &= ~_ground(self.view.rgb, rough, possible)
        likely = rough & possible
        if palette:
            likely[likely] = palette.match(self.view.rgb[likely]) > MIN_COLOUR_LIKENESS / 2
        mask = cut_out(self.view.rgb, likely, possible, _LEAST_PIECE)
        tangents = tangents_of(self.view.camera, mask, self.camera)
        if tangents is None:
            return None
        cover = resize(mask.astype(np.float32), self.features.grid_size)
        is_whole = cover[1:-1, 1:-1].sum() > cover.sum() - 0.1
        features = self.features.features[cover > 0.8 * cover.max()]
        return Cutout(Outline(self.view, mask), tangents, features, bool(is_whole))

    @cached_property
    def _plainness(self) -> Array:
        grid = self.features.features
        edge = np.concatenate([grid[0], grid[-1], grid[1:-1, 0], grid[1:-1, -1]])
        return np.asarray(np.sort(grid @ edge.T, axis=-1)[..., -_EDGE_QUORUM])


def open_windows(backbone: Backbone, views: Sequence[View], centre_m: Array, radius_m: float) -> list[Window]:
    """One for each view that shows the sphere's centre. Each reaches half a radius beyond the sphere."""
    crops = [(view.camera, crop) for view in views if (crop := close_up(view, centre_m, radius_m, _SCALE))]
    if not crops:
        return []
    grids = backbone.patch_features([crop.rgb for _, crop in crops])
    return [
        Window(camera, crop, FeatureMap(grid, crop.rgb.shape[:2]))
        for (camera, crop), grid in zip(crops, grids, strict=True)
    ]


def agreeing(cutouts: Sequence[Cutout | None]) -> tuple[Cutout, ...]:
    """The most cut-outs, and at least two, that can all be of one thing; or none."""
    whole = [cutout for cutout in cutouts if cutout and cutout.is_whole]
    for count in range(len(whole), 1, -1):
        for some in combinations(whole, count):
            if all(a.tangents.agree(b.tangents, _GAP_SHARE, _GAP_M) for a, b in combinations(some, 2)):
                return some
    return ()


def _part_nearest(mask: Array, seed_xy: Array) -> Array:
    if not mask.any():
        return mask
    parts, _ = ndimage.label(mask)
    rows, columns = np.nonzero(mask)
    nearest = np.argmin(np.hypot(columns - seed_xy[0], rows - seed_xy[1]))
    return np.asarray(parts == parts[rows[nearest], columns[nearest]])


def _ground(rgb: Array, rough: Array, possible: Array) -> Array:
    """The pixels about a rough mask that continue its surroundings' colour, in light or in shadow."""
    around = rgb[widen(possible, 4) & ~possible].astype(np.float32) + 1
    if not len(around):
        return ~possible
    around = around[np.linspace(0, len(around) - 1, _GROUND_SAMPLES).astype(int)]
    inside = rgb[possible].astype(np.float32) + 1
    around_sum, inside_sum = around.sum(axis=1), inside.sum(axis=1)
    gaps, nearest = KDTree(around[:, ::2] / around_sum[:, None]).query(inside[:, ::2] / inside_sum[:, None])
    brightness = inside_sum / around_sum[nearest]
    # A vivid thing tints its shadow, and JPEG smears its hue.
    tolerance = np.clip(_TINT_SHARE * np.median(gaps[rough[possible]]), *_SHADE_CHROMA)
    darkest, brightest = _SHADE_BRIGHTNESS
    alike = (gaps < tolerance) & (brightness > darkest) & (brightness < brightest)
    if 1 - alike[rough[possible]].mean() < _LEAST_COLOURED_SHARE:
        alike &= brightness > 1 / brightest
    ground = ~possible
    ground[possible] = alike
    return np.asarray(ndimage.binary_propagation(~possible, mask=ground))

"""The patch features of a whole image, addressed by that image's own pixels."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

import cv2
import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.sensing import View

# A best match is sought on a grid this much finer than the patches, as Tether seeks it.
_CELLS_PER_PATCH = 8


@dataclass(frozen=True, eq=False)
class FeatureMap:
    """Unit features (h, w, C) of patches that tile an image of `size_px`, which is (width, height)."""

    features: Array
    size_px: tuple[int, int]

    @property
    def flat(self) -> Array:
        return self.features.reshape(-1, self.features.shape[-1])

    @property
    def grid_size(self) -> tuple[int, int]:
        return self.features.shape[1], self.features.shape[0]

    @property
    def patch_px(self) -> float:
        """The side of a patch, in the image's pixels."""
        return float(np.sqrt(np.prod(self.size_px) / np.prod(self.grid_size)))

    @property
    def centres_xy(self) -> Array:
        """The pixel at the centre of each row of `flat`."""
        return cell_centres(self.grid_size, self.size_px)

    def at(self, points_xy: Array) -> Array:
        """Unit features (N, C) at pixels (N, 2)."""
        features = interpolate(self.features, rescale(points_xy, self.size_px, self.grid_size))
        return np.asarray(features / np.linalg.norm(features, axis=-1, keepdims=True), np.float32)

    def best_match(self, descriptor: Array) -> Array:
        """The pixel whose bilinearly interpolated feature has the highest cosine with `descriptor`."""
        down, across = self._upsampling
        cosines = down @ (self.features @ descriptor) @ across.T / self._upsampled_lengths
        return rescale(peak_xy(cosines), cosines.shape[::-1], self.size_px)

    @cached_property
    def _upsampling(self) -> tuple[Array, Array]:
        """The matrices that interpolate from rows of patches to rows of cells, and likewise for columns."""
        down, across = (
            cv2.resize(np.eye(count, dtype=np.float32), (count, count * _CELLS_PER_PATCH))
            for count in self.features.shape[:2]
        )
        return down, across

    @cached_property
    def _upsampled_lengths(self) -> Array:
        """From neighbours' dot products, since the upsampled features would take hundreds of megabytes."""
        features, dot = self.features, partial(np.einsum, "ijc,ijc->ij")
        (down, between_rows), (across, between_columns) = (
            (weights**2, 2 * weights[:, :-1] * weights[:, 1:]) for weights in self._upsampling
        )
        diagonals = dot(features[:-1, :-1], features[1:, 1:]) + dot(features[:-1, 1:], features[1:, :-1])
        squares = (
            down @ dot(features, features) @ across.T
            + down @ dot(features[:, :-1], features[:, 1:]) @ between_columns.T
            + between_rows @ dot(features[:-1], features[1:]) @ across.T
            + between_rows @ diagonals @ between_columns.T / 2
        )
        return np.asarray(np.sqrt(np.maximum(squares, 1e-12)))


def describe(
    backbone: Backbone, rgb: Array, patches: float, *, quarter_turns: int = 0, last_layer: bool = False
) -> FeatureMap:
    """Features of an image resized to about that many patches, as seen after that many quarter turns."""
    height, width = rgb.shape[:2]
    rows = round(np.clip(np.sqrt(patches * height / width), 1, patches))
    columns = round(np.clip(np.sqrt(patches * width / height), 1, patches))
    resized = resize(rgb, (columns * backbone.patch_size, rows * backbone.patch_size))
    features = backbone.patch_features([np.rot90(resized, quarter_turns)], last_layer=last_layer)[0]
    return FeatureMap(np.ascontiguousarray(np.rot90(features, -quarter_turns)), (width, height))


def describe_view(backbone: Backbone, view: View, patches: int, *, last_layer: bool = False) -> FeatureMap:
    """`describe`, remembered for the last few views, since one scene is searched for many things."""
    return _describe_once(backbone, _Picture(view.digest, view.rgb), patches, last_layer)


@dataclass(frozen=True)
class _Picture:
    digest: str
    rgb: Array = field(compare=False)


@lru_cache(maxsize=8)
def _describe_once(backbone: Backbone, picture: _Picture, patches: int, last_layer: bool) -> FeatureMap:
    return describe(backbone, picture.rgb, patches, last_layer=last_layer)


def resize(image: Array, size: tuple[int, int]) -> Array:
    shrinks = size[0] < image.shape[1] and size[1] < image.shape[0]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def rescale(points_xy: Array, from_size: tuple[int, int], to_size: tuple[int, int]) -> Array:
    """The same points in the image resized from one (width, height) to another."""
    return np.asarray((points_xy + 0.5) * np.divide(to_size, from_size) - 0.5)


def cell_centres(grid_size: tuple[int, int], size_px: tuple[int, int]) -> Array:
    """The pixels (h·w, 2) at the centres of a grid's cells, row by row."""
    cells = np.stack(np.meshgrid(*map(np.arange, grid_size)), axis=-1).reshape(-1, 2)
    return rescale(cells, grid_size, size_px)


def interpolate(image: Array, points_xy: Array) -> Array:
    """Bilinear samples (..., C) of an (H, W, C) image, whose edge is repeated beyond it."""
    last = np.array([image.shape[1] - 1, image.shape[0] - 1])
    clipped = np.clip(points_xy, 0, last)
    low = clipped.astype(int)
    (x0, y0), (x1, y1) = np.moveaxis(low, -1, 0), np.moveaxis(np.minimum(low + 1, last), -1, 0)
    right, down = np.moveaxis((clipped - low).astype(np.float32), -1, 0)[..., None]
    top = image[y0, x0] * (1 - right) + image[y0, x1] * right
    bottom = image[y1, x0] * (1 - right) + image[y1, x1] * right
    return np.asarray(top * (1 - down) + bottom * down)


def peak_xy(scores: Array) -> Array:
    return np.array(np.unravel_index(np.argmax(scores), scores.shape)[::-1], float)

"""Describes what a region looks like, and says how alike two regions are."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.cloud import VOXEL_M
from play_core.perception.layout import Region
from play_core.sensing import Observation, View

_CROP_PATCHES = 8
_CROP_MARGIN = 1.2
_VIEWS_DESCRIBED = 2
_VISIBLE_M = 0.012
_BLANK = 128
_COLOUR_SHARE = 0.2

# Colours are counted in a histogram of lightness, and of the two opponent axes.
_LAB_RANGE = ((0, 100), (-80, 96), (-80, 96))
_LAB_BINS = (4, 16, 16)


@dataclass(frozen=True, eq=False)
class Look:
    """`features` (views, C) are unit DINOv2 descriptors. `colours` is the unit root of a histogram."""

    features: Array
    colours: Array


def describe(backbone: Backbone, region: Region, observation: Observation) -> Look:
    """Describe a region in the views that show most of it, with its surroundings blanked out."""
    crops = crops_of(region, observation, _CROP_PATCHES * backbone.patch_size)
    if not crops:
        return Look(np.empty((0, 0)), colours_of(region))
    features = backbone.patch_features([image for image, _ in crops], last_layer=True)
    weights = [cv2.resize(mask, (_CROP_PATCHES,) * 2, interpolation=cv2.INTER_AREA) for _, mask in crops]
    pooled = np.einsum("vhw,vhwc->vc", weights, features)
    return Look(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), colours_of(region))


def likeness(a: Look, b: Look) -> float:
    """From 0 to 1. Colour decides between look-alikes, but cannot rule out a new instance of a thing."""
    return (1 - _COLOUR_SHARE) * feature_likeness(a, b) + _COLOUR_SHARE * colour_likeness(a, b)


def most_likeness(colours: Array, other: Look) -> float:
    """What `likeness` could come to at best, for a region of which only the colours are known."""
    return 1 - _COLOUR_SHARE + _COLOUR_SHARE * float(colours @ other.colours)


def feature_likeness(a: Look, b: Look) -> float:
    return float((a.features @ b.features.T).max()) if len(a.features) and len(b.features) else 0.0


def colour_likeness(a: Look, b: Look) -> float:
    return float(a.colours @ b.colours)


def crops_of(region: Region, observation: Observation, side_px: int) -> list[tuple[Array, Array]]:
    """Square pictures of it on a blank ground, and their masks, from the views that show most of it."""
    sightings = [(view, *_visible_pixels(region, view)) for view in observation.views.values()]
    sightings = [sighting for sighting in sightings if len(sighting[1])]
    sightings.sort(key=lambda sighting: (-len(sighting[1]), sighting[0].digest))
    return [_crop(*sighting, side_px) for sighting in sightings[:_VIEWS_DESCRIBED]]


def _visible_pixels(region: Region, view: View) -> tuple[Array, float]:
    """Where a view shows the region unhidden, and how many pixels wide a voxel is there."""
    pixels, depth_m = view.camera.project(region.points_m)
    seen = view.camera.contains(pixels)
    if view.depth_m is not None:
        columns, rows = np.rint(pixels[seen]).astype(int).T
        seen[seen] = np.abs(view.depth_m[rows, columns] - depth_m[seen]) < _VISIBLE_M
    return pixels[seen], view.camera.matrix[0, 0] * VOXEL_M / np.median(depth_m[seen]) if seen.any() else 0.0


def _crop(view: View, pixels: Array, voxel_px: float, side_px: int) -> tuple[Array, Array]:
    """A square picture of the pixels on a blank ground, and its float mask."""
    low, high = pixels.min(axis=0), pixels.max(axis=0)
    width_px = round(((high - low).max() + 2 * voxel_px) * _CROP_MARGIN) + 1
    centre = (low + high) / 2
    image = cv2.getRectSubPix(view.rgb, (width_px, width_px), tuple(centre))
    zoom = side_px / width_px
    image = cv2.resize(
        image, (side_px, side_px), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    mask: Array = np.zeros((side_px, side_px), np.float32)
    columns, rows = np.rint((pixels - centre) * zoom + (side_px - 1) / 2).astype(int).clip(0, side_px - 1).T
    mask[rows, columns] = 1
    spread_px = 2 * int(np.ceil(voxel_px * zoom)) + 1
    mask = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (spread_px, spread_px)))
    return np.where(mask[..., None] > 0, image, np.uint8(_BLANK)), mask


def colours_of(region: Region) -> Array:
    counts = gaussian_filter(np.histogramdd(region.cloud.lab, _LAB_BINS, _LAB_RANGE)[0], 0.7).ravel()
    return np.asarray(np.sqrt(counts / max(counts.sum(), 1e-9)))

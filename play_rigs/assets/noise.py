"""Turns a renderer's perfect pictures into what an RGB-D sensor would report."""

from functools import cache

import cv2
import numpy as np

from play_core.geometry.poses import Array
from play_rigs.scene import Noise

_LENS_BLUR_PX = 0.55
_BLOTCH_PX = 12
_EDGE_STEP = 0.025
"""The jump in depth between neighbouring pixels, as a share of range, at which stereo matching fails."""


@cache
def _colour_noise(size: int, levels: float) -> Array:
    """Twice as many samples as a picture takes. Drawing fresh ones would cost as much as rendering it."""
    return np.round(levels * np.random.default_rng(0).standard_normal(2 * size, np.float32)).astype(np.int16)


def noisy_colour(rgb: Array, noise: Noise, rng: np.random.Generator) -> Array:
    """Softened as by a lens, with grain."""
    start = rng.integers(rgb.size)
    grain = _colour_noise(rgb.size, noise.colour_levels)[start : start + rgb.size]
    return cv2.add(cv2.GaussianBlur(rgb, (3, 3), _LENS_BLUR_PX), grain.reshape(rgb.shape), dtype=cv2.CV_8U)


def noisy_depth(depth_m: Array, noise: Noise, rng: np.random.Generator) -> Array:
    """Float32 depth in whole millimetres, NaN out of range and at random along depth edges."""
    depth_m = depth_m.astype(np.float32)
    blotches, speckle = (
        _smooth_noise(depth_m.shape, _BLOTCH_PX, rng),
        rng.standard_normal(depth_m.shape, np.float32),
    )
    error = noise.depth_correlated**0.5 * blotches + (1 - noise.depth_correlated) ** 0.5 * speckle
    deviation_m = np.hypot(noise.depth_near_m, noise.depth_at_1m_m * depth_m**2)
    millimetres = np.round(1000 * (depth_m + deviation_m * error))
    step_m = cv2.morphologyEx(depth_m, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    lost = (step_m > _EDGE_STEP * depth_m) & (rng.random(depth_m.shape, np.float32) < noise.edge_holes)
    lost |= (depth_m < noise.min_depth_m) | (depth_m > noise.max_depth_m)
    return np.where(lost, np.nan, millimetres).astype(np.float32) * np.float32(0.001)


def _smooth_noise(shape: tuple[int, ...], cell_px: int, rng: np.random.Generator) -> Array:
    cells = rng.standard_normal((shape[0] // cell_px + 2, shape[1] // cell_px + 2), np.float32)
    smooth = cv2.resize(cells, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return np.asarray(smooth / smooth.std())

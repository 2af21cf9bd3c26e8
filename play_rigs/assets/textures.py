"""Painted surfaces, as (H, W, 3) float RGB images from 0 to 1. Each is the same every time."""

import cv2
import numpy as np

from play_core.geometry.poses import Array
from play_rigs.scene import Colour

_WHITE = (0.95, 0.95, 0.93)


def mottle(rng: np.random.Generator, cells: tuple[int, int], size: int) -> Array:
    """Smooth unit noise with that many rows and columns of cells."""
    return cv2.resize(rng.standard_normal(cells), (size, size), interpolation=cv2.INTER_CUBIC)


def tinted(colour: Colour, shade: Array) -> Array:
    return np.asarray(np.clip(shade[..., None] * colour, 0, 1))


def wood(colour: Colour, size: int, planks: int, contrast: float) -> Array:
    """Glued planks, with the grain along the rows."""
    rng = np.random.default_rng(planks)
    across = np.linspace(0, planks, size, endpoint=False)[:, None]
    plank = across.astype(int)
    shade = np.zeros((size, size))
    for index in range(planks):
        rings = across * rng.uniform(4, 8) + 1.1 * mottle(rng, (2 * planks, 4), size)
        grain = 0.04 * rng.standard_normal() - 0.13 * (rings % 1) ** 3
        shade = np.where(plank == index, grain, shade)
    shade += 0.025 * mottle(rng, (size // 2, 24), size) + 0.02 * mottle(rng, (24, 6), size)
    shade[np.flatnonzero(np.diff(plank[:, 0]))] -= 0.15
    # Late wood is redder as well as darker.
    return np.asarray(np.clip((1 + contrast * (shade[..., None] + 0.03) * (0.85, 1.05, 1.3)) * colour, 0, 1))


def tiles(colour: Colour, count: int, size: int = 512) -> Array:
    rng = np.random.default_rng(0)
    position = np.linspace(0, count, size, endpoint=False)
    index, joint = position.astype(int), position % 1 < 0.03
    shade = 1 + 0.03 * rng.standard_normal((count, count))[np.ix_(index, index)]
    shade += 0.02 * mottle(rng, (96, 96), size)
    return tinted(colour, np.where(joint[:, None] | joint, 0.7, shade))


def glaze(colour: Colour, bands: list[tuple[float, float]], band_colour: Colour, size: int = 256) -> Array:
    """Speckled pottery, with bands between the given shares of the profile, counted from its start."""
    rng = np.random.default_rng(1)
    shade = 1 + 0.025 * mottle(rng, (48, 6), size) + 0.025 * mottle(rng, (128, 128), size)
    image = tinted(colour, shade)
    for start, end in bands:
        rows = slice(round((1 - end) * size), round((1 - start) * size))
        image[rows] = tinted(band_colour, shade[rows])
    return image


def leaf(size: int = 32) -> Array:
    """Dark at the stem, light at the tip."""
    tip = np.linspace(1, 0, size)[:, None, None]
    return np.broadcast_to(tip * (0.33, 0.66, 0.24) + (1 - tip) * (0.08, 0.33, 0.12), (size, size, 3))


def label(colour: Colour, word: str, repeats: int) -> Array:
    """Printed packaging: a word above a white wave, `repeats` times around."""
    size = 128
    lettering = np.zeros((size, size), np.uint8)
    (width, _), _ = cv2.getTextSize(word, cv2.FONT_HERSHEY_DUPLEX, 1.1, 2)
    cv2.putText(
        lettering, word, ((size - width) // 2, 58), cv2.FONT_HERSHEY_DUPLEX, 1.1, (255,), 2, cv2.LINE_AA
    )
    rows, columns = np.mgrid[:size, :size] / size
    wave = np.clip((0.07 - np.abs(rows - 0.7 - 0.05 * np.sin(2 * np.pi * columns))) * size, 0, 1)
    white = np.maximum(lettering / 255, wave)[..., None]
    return np.tile(white * _WHITE + (1 - white) * colour, (1, repeats, 1))

"""Draws where a calibration puts the board's corners, over where they were seen."""

import cv2
import numpy as np

from play_core.calibration.folder import CaptureFolder
from play_core.calibration.solution import Solution
from play_core.demos.images import read_image
from play_core.geometry.poses import Array

_SEEN, _EXPECTED, _TEXT, _WRONG = (0, 220, 0), (255, 40, 200), (255, 255, 255), (255, 90, 70)
_TILE_PX = (400, 300)
_COLUMNS = 4
_CAPTION_PX = 22
_SHIFT = 4


def draw_residuals(folder: CaptureFolder, solution: Solution) -> Array:
    """A tile for each capture, as RGB, zoomed to the board: seen corners are rings, expected ones dots."""
    tiles = [_tile(folder, solution, capture.name) for capture in folder.captures]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _COLUMNS)
    return np.vstack([np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)])


def _tile(folder: CaptureFolder, solution: Solution, name: str) -> Array:
    rgb, residual = read_image(folder.path / name), solution.residuals.get(name)
    shown_px = residual.seen_px if residual else np.array([[0, 0], rgb.shape[1::-1]])
    zoom = (0.7 if residual else 1.0) * np.min(_TILE_PX / np.maximum(np.ptp(shown_px, axis=0), 40))
    shift_px = np.divide(_TILE_PX, 2) - zoom * (shown_px.min(axis=0) + shown_px.max(axis=0)) / 2
    tile = cv2.warpAffine(rgb, np.column_stack([zoom * np.eye(2), shift_px]), _TILE_PX)
    caption = f"{name[-24:]}: no board"
    if residual:
        caption = f"{name[-20:]}: {residual.px:.1f} px, {residual.mm:.1f} mm"
        caption += "" if name in solution.held_out else ", dropped"
        both = np.nan_to_num(np.stack([residual.seen_px, residual.expected_px], axis=1) * zoom + shift_px)
        for seen, expected in np.rint(both.clip(-2000, 2000) * 2**_SHIFT).astype(int).tolist():
            cv2.circle(tile, seen, 5 << _SHIFT, _SEEN, 1, cv2.LINE_AA, _SHIFT)
            cv2.line(tile, seen, expected, _EXPECTED, 1, cv2.LINE_AA, _SHIFT)
            cv2.circle(tile, expected, 2 << _SHIFT, _EXPECTED, -1, cv2.LINE_AA, _SHIFT)
    tile = np.pad(tile, ((_CAPTION_PX, 2), (2, 2), (0, 0)))
    colour = _TEXT if name in solution.held_out else _WRONG
    cv2.putText(tile, caption, (4, _CAPTION_PX - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
    return tile

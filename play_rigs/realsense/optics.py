"""Undistorts a RealSense's images, and moves its depth into its colour camera."""

from typing import Any

import cv2
import numpy as np
from scipy.interpolate import RectBivariateSpline

from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array
from play_rigs.realsense.wire import GRID_STEP

_UNDISTORTED_PX = 0.02
_WIDEST_PX = 8


class Optics:
    """One stream's intrinsics, as the camera's process describes them.

    Attributes:
        lens: The nearest of OpenCV's models. `undistorted` follows the camera's own.
    """

    def __init__(self, description: dict[str, Any]) -> None:
        width, height, matrix = description["width"], description["height"], np.array(description["matrix"])
        model, coefficients = description["model"], np.array(description["coefficients"])
        if model.endswith("brown_conrady"):
            self.lens = Lens(width, height, matrix, "plumb_bob", coefficients)
        elif model == "kannala_brandt4":
            self.lens = Lens(width, height, matrix, "equidistant", coefficients[:4])
        else:
            self.lens = Lens.pinhole(width, height, matrix)
        grid = np.array(description["grid"])
        rows, columns = (np.arange(count) * GRID_STEP for count in grid.shape[:2])
        self._maps = []
        if np.abs(grid - np.dstack(np.meshgrid(columns, rows))).max() > _UNDISTORTED_PX:
            splines = (RectBivariateSpline(rows, columns, grid[..., axis], kx=1, ky=1) for axis in (0, 1))
            self._maps = [
                spline(np.arange(height), np.arange(width)).astype(np.float32) for spline in splines
            ]

    def undistorted(self, image: Array) -> Array:
        """Colour is blended. Depth, in floats, is not, and is NaN beyond the edge."""
        if not self._maps:
            return image
        if image.dtype.kind == "f":
            return cv2.remap(image, self._maps[0], self._maps[1], cv2.INTER_NEAREST, borderValue=[np.nan])
        return cv2.remap(image, self._maps[0], self._maps[1], cv2.INTER_LINEAR)


def registered(depth_m: Array, own_matrix: Array, color_from_depth: Array, color: Lens) -> Array:
    """Undistorted depth as the undistorted colour camera would measure it.

    `rs.align` does not do: it keeps each depth along the depth camera's axis, which is millimetres out.
    """
    rows, columns = np.nonzero(np.isfinite(depth_m))
    own_m = depth_m[rows, columns]
    turn = (color.matrix @ color_from_depth[:3, :3] @ np.linalg.inv(own_matrix)).astype(np.float32)
    shift = (color.matrix @ color_from_depth[:3, 3]).astype(np.float32)
    x, y, z_m = (
        turn @ (np.stack([columns, rows, np.ones_like(rows)], dtype=np.float32) * own_m) + shift[:, None]
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y = x / z_m, y / z_m
    # Each depth pixel covers a patch of colour pixels, a little enlarged so that slopes leave no cracks.
    half = min(0.55 * float(np.max(np.diag(color.matrix)[:2] / np.diag(own_matrix)[:2])), _WIDEST_PX)
    seen = (
        (z_m > 0) & (x > -half) & (x < color.width - 1 + half) & (y > -half) & (y < color.height - 1 + half)
    )
    (left, right), (top, bottom) = _span(x[seen], half, color.width), _span(y[seen], half, color.height)
    z_m = z_m[seen]
    nearest_m = np.full(color.height * color.width, np.inf, np.float32)
    for down, across in np.ndindex(int(2 * half) + 1, int(2 * half) + 1):
        inside = np.flatnonzero((left + across <= right) & (top + down <= bottom))
        np.minimum.at(nearest_m, (top[inside] + down) * color.width + left[inside] + across, z_m[inside])
    nearest_m[np.isinf(nearest_m)] = np.nan
    return nearest_m.reshape(color.height, color.width)


def _span(centres: Array, half: float, size: int) -> tuple[Array, Array]:
    """The first and last pixel within `half` of each centre."""
    first, last = np.maximum(np.ceil(centres - half), 0), np.minimum(np.floor(centres + half), size - 1)
    return first.astype(np.int32), last.astype(np.int32)

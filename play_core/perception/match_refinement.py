"""Takes a match from the nearest patch to a fraction of a pixel: a zoomed second look, then ECC."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import peak_xy, resize

_ZOOM = 2.0
_ZOOM_SIDE_PATCHES = 9
# How far the second look may move a match, in its own patches.
_ZOOM_REACH_PATCHES = 2.5
# Every ECC window is resampled to this radius, and may slide by the margin.
_RADIUS_PX = 16
_MARGIN_PX = 12
_ECC_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)
_MIN_CORRELATION = 0.75
# ECC that correlates this well needs no second look, which costs ten times as much.
_SURE_CORRELATION = 0.97
# What is left of a wide window's correlation when a narrower one, which has contrast, does not align.
_UNCONFIRMED = 0.9
# Radii of the first window. The wide one reaches past flat areas; the narrow one stays on one object.
_WIDE_PATCHES = 3.0
_NARROW_PATCHES = 1.0
# Windows are magnified no further than to this many image pixels for each of theirs.
_FINEST_STEP_PX = 0.6
_FINEST_RADIUS_PATCHES = (0.35, 3.0)
# A window with less contrast than this, in grey levels, holds only noise.
_MIN_CONTRAST = 2.0
# ECC that changes a window's shape by more than this has collapsed onto something else.
_MAX_DISTORTION = 0.5


@dataclass(frozen=True, eq=False)
class Estimate:
    """A point of A, where it is in B, and the map (2, 2) of small offsets from A to B.

    `correlation` is that of the finest window that ECC aligned, or 0.
    """

    xy_a: Array
    xy_b: Array
    jacobian: Array
    correlation: float = 0.0


class Pyramid:
    """An image and its halvings, from which windows of any scale are cut without aliasing."""

    def __init__(self, image: Array) -> None:
        self._levels = [image]
        while min(self._levels[-1].shape[:2]) > 2 * _RADIUS_PX:
            self._levels.append(cv2.pyrDown(self._levels[-1]))

    def window(self, centre_xy: Array, axes: Array, side_px: int) -> tuple[Array, Array]:
        """A square whose pixel steps are the columns of `axes`, and which of it lies within the image."""
        step_px = np.sqrt(abs(np.linalg.det(axes)))
        level = int(np.clip(np.log2(step_px) + 0.25, 0, len(self._levels) - 1))
        image_from_window = (
            np.column_stack([axes, centre_xy - axes.sum(axis=1) * (side_px - 1) / 2]) / 2**level
        )
        image, size = self._levels[level], (side_px, side_px)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(image, image_from_window, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        rows, columns = np.mgrid[:side_px, :side_px]
        x, y = np.tensordot(image_from_window, np.stack([columns, rows, np.ones_like(rows)]), 1)
        return window, (x >= -0.5) & (x <= image.shape[1] - 0.5) & (y >= -0.5) & (y <= image.shape[0] - 0.5)


class Refiner:
    """Refines estimates between two RGB images that were matched in patches of `patch_px` pixels of A."""

    def __init__(self, backbone: Backbone, rgb_a: Array, rgb_b: Array, patch_px: float) -> None:
        self._backbone = backbone
        self._a, self._b = Pyramid(rgb_a), Pyramid(rgb_b)
        self._patch_px = patch_px

    def align(self, start: Estimate) -> Estimate:
        """Align a point that moved with its surroundings: by wide windows, or at an edge by narrow ones."""
        wide = self._align(start, _WIDE_PATCHES)
        if wide.correlation >= _SURE_CORRELATION:
            return wide
        return max(wide, self._align(start, _NARROW_PATCHES), key=lambda tried: tried.correlation)

    def refine(self, start: Estimate, *, with_surroundings: bool) -> Estimate:
        """Align a start that may be a patch off, taking a second look if that leaves doubt."""
        best = self.align(start) if with_surroundings else self._align(start, _NARROW_PATCHES)
        if best.correlation >= _SURE_CORRELATION:
            return best
        zoomed = self._align(self._zoom(start), _NARROW_PATCHES)
        return max(zoomed, best, key=lambda tried: tried.correlation)

    def _zoom(self, estimate: Estimate) -> Estimate:
        """Match again in magnified crops, B's warped to look like A's."""
        patch_size = self._backbone.patch_size
        side_px, step_px = _ZOOM_SIDE_PATCHES * patch_size, self._patch_px / patch_size / _ZOOM
        crop_a, _ = self._a.window(estimate.xy_a, np.eye(2) * step_px, side_px)
        crop_b, inside = self._b.window(estimate.xy_b, estimate.jacobian * step_px, side_px)
        a, b = self._backbone.patch_features([crop_a, crop_b])
        middle = _ZOOM_SIDE_PATCHES // 2
        similarity = resize(b @ a[middle, middle], (side_px, side_px))
        offsets = np.arange(side_px) - (side_px - 1) / 2
        allowed = inside & (np.hypot(offsets[:, None], offsets) <= _ZOOM_REACH_PATCHES * patch_size)
        if not allowed.any():
            return estimate
        shift = peak_xy(np.where(allowed, similarity, -1)) - (side_px - 1) / 2
        return replace(estimate, xy_b=estimate.xy_b + estimate.jacobian @ shift * step_px)

    def _align(self, estimate: Estimate, radius_patches: float) -> Estimate:
        """Align ever smaller windows by affine ECC, from that radius down to single pixels."""
        # No finer than the coarser image, but a tiny one is magnified, and a huge one is not that sharp.
        finest_px = _FINEST_STEP_PX * max(1.0, 1 / np.sqrt(np.linalg.det(estimate.jacobian)))
        finest_px = np.clip(finest_px, *np.multiply(_FINEST_RADIUS_PATCHES, self._patch_px / _RADIUS_PX))
        coarsest_px = max(radius_patches * self._patch_px / _RADIUS_PX, finest_px)
        levels = 1 + int(np.ceil(np.log2(coarsest_px / finest_px)))
        for step_px in np.geomspace(coarsest_px, finest_px, levels):
            estimate = self._align_window(estimate, step_px) or replace(
                estimate, correlation=_UNCONFIRMED * estimate.correlation
            )
        return estimate

    def _align_window(self, estimate: Estimate, step_px: float) -> Estimate | None:
        """The better estimate; the same one if the window is flat; None if it does not align."""
        template, inside_a = self._a.window(estimate.xy_a, np.eye(2) * step_px, 2 * _RADIUS_PX + 1)
        rows, columns = np.flatnonzero(inside_a.any(axis=1)), np.flatnonzero(inside_a.any(axis=0))
        template = _grey(template)[np.ix_(rows, columns)]
        if template.std() < _MIN_CONTRAST:
            return estimate
        axes, radius_px = estimate.jacobian * step_px, _RADIUS_PX + _MARGIN_PX
        search, inside_b = self._b.window(estimate.xy_b, axes, 2 * radius_px + 1)
        corner = np.array([columns[0], rows[0]])
        start = np.column_stack([np.eye(2), corner + _MARGIN_PX]).astype(np.float32)
        try:
            correlation, warp = cv2.findTransformECC(
                template, _grey(search), start, cv2.MOTION_AFFINE, _ECC_STOP, inside_b.astype(np.uint8), 1
            )
        except cv2.error:  # How OpenCV says that the windows are unlike.
            return None
        shift = warp[:, :2] @ (_RADIUS_PX - corner) + warp[:, 2] - radius_px
        distortion = np.linalg.norm(warp[:, :2] - np.eye(2))
        # Once a wider window has aligned, a long slide is along an edge or onto a repeat.
        limit = _MARGIN_PX if estimate.correlation == 0 else _MARGIN_PX / 2
        if not (
            correlation >= _MIN_CORRELATION and distortion <= _MAX_DISTORTION and np.hypot(*shift) <= limit
        ):
            return None
        return Estimate(
            estimate.xy_a, estimate.xy_b + axes @ shift, estimate.jacobian @ warp[:, :2], correlation
        )


def _grey(rgb: Array) -> Array:
    """Smoothed here rather than by ECC, which would treat the cut edges of its two windows differently."""
    return cv2.GaussianBlur(cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2GRAY), (3, 3), 0)

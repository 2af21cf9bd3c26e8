"""Finds where a camera is now, from what it saw when its pose was known."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.checks.sight import Sight, overlap
from play_core.geometry.poses import Array, invert, make_pose, transform
from play_core.sensing import View

_MOST_CORNERS, _LEAST_CORNERS = 400, 20
_FARTHEST_M, _EDGE_M = 2.5, 0.02
_CONTRAST_PX = 15
_SAME_PX = 1.5
# Things are moved about all day. What is left in place has to be at least this share.
_FIXED_SHARE = 0.2
_DISPUTED_SHARE = 0.2


class Landmarks:
    """The corners in a view with depth, and where they are in the base frame."""

    def __init__(self, view: View) -> None:
        assert view.depth_m is not None
        self.view, self._picture = view, _even(view.rgb)
        depth_m, around = np.nan_to_num(view.depth_m), np.ones((7, 7), np.uint8)
        nearest_m = cv2.erode(depth_m, around)
        usable = (
            (nearest_m > 0) & (nearest_m < _FARTHEST_M) & (cv2.dilate(depth_m, around) - nearest_m < _EDGE_M)
        )
        grey = cv2.GaussianBlur(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2GRAY), (0, 0), 1.0)
        corners = cv2.goodFeaturesToTrack(
            grey, _MOST_CORNERS, 0.0005, view.camera.width / 50, mask=usable.astype(np.uint8), blockSize=7
        )
        self._pixels = np.empty((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        self._least = max(_LEAST_CORNERS, _FIXED_SHARE * len(self._pixels))
        columns, rows = self._pixels.astype(int).T
        self._points_m = view.camera.back_project(self._pixels, cv2.blur(depth_m, (5, 5))[rows, columns])

    def locate(self, view: View) -> Array | None:
        """`base_from_camera`, the view's own if nothing speaks against it. None if that is plainly wrong."""
        picture, pose = _even(view.rgb), view.camera.base_from_camera
        expected = view.camera.project(self._points_m)[0].astype(np.float32)
        if len(expected) >= self._least and np.isfinite(expected).all():
            found, is_found = self._tracked(picture, expected)
            if np.sum(is_found & (np.linalg.norm(found - expected, axis=1) < _SAME_PX)) >= self._least:
                return pose
            # A knock mostly shifts the picture, perhaps by more than tracking reaches.
            shift = cv2.phaseCorrelate(self._picture.astype(float), picture.astype(float))[0]
            for start in (expected, self._pixels + np.array(shift, np.float32)):
                if (solved := self._solved(view, picture, start)) is not None:
                    return solved
        # In another light, or over a bare table, only depth is left, and it shows only a large move.
        is_disputed = overlap(Sight.of(view), self._sight).disputed_share > _DISPUTED_SHARE
        return None if is_disputed else pose

    def gap_m(self, a: Array, b: Array) -> float:
        """How far apart two poses of the camera put what it sees."""
        points_m = self._points_m if len(self._points_m) else transform(a, np.array([[0.0, 0.0, 1.0]]))
        return float(np.median(np.linalg.norm(transform(b @ invert(a), points_m) - points_m, axis=1)))

    def _solved(self, view: View, picture: Array, expected: Array) -> Array | None:
        """A few corners give a rough pose, from which the others are found."""
        for least in (_LEAST_CORNERS, _LEAST_CORNERS, self._least):
            found, is_found = self._tracked(picture, expected)
            if is_found.sum() < least:
                return None
            is_solved, turn, shift_m, inliers = cv2.solvePnPRansac(
                self._points_m[is_found], found[is_found].astype(float), view.camera.matrix, None,
                reprojectionError=_SAME_PX,
            )  # fmt: skip
            if not is_solved or len(inliers) < least:
                return None
            pose = invert(make_pose(shift_m.ravel(), Rotation.from_rotvec(turn.ravel())))
            expected = (
                replace(view.camera, base_from_camera=pose).project(self._points_m)[0].astype(np.float32)
            )
            if not np.isfinite(expected).all():
                return None
        return pose

    def _tracked(self, picture: Array, expected: Array) -> tuple[Array, Array]:
        """A corner is found if tracking it back leads to where it was."""
        found, is_there = _flow(self._picture, picture, self._pixels, expected)
        back, is_back = _flow(picture, self._picture, found, self._pixels)
        return found, is_there & is_back & (np.linalg.norm(back - self._pixels, axis=1) < _SAME_PX / 2)

    @cached_property
    def _sight(self) -> Sight:
        return Sight.of(self.view)


def _flow(before: Array, after: Array, pixels: Array, expected: Array) -> tuple[Array, Array]:
    found, is_found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, pixels, expected.copy(), flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return found, is_found.ravel().astype(bool)


def _even(rgb: Array) -> Array:
    """Each pixel's brightness relative to its surroundings', which the light changes little."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32) + 4
    ratio = cv2.GaussianBlur(grey, (0, 0), 1.0) / cv2.blur(grey, (4 * _CONTRAST_PX + 1,) * 2)
    return np.asarray(np.clip(128 + 250 * np.log(ratio), 0, 255).astype(np.uint8))

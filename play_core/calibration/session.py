"""Takes a capture whenever a guided arm has come to rest at a new pose with the board in view."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from play_core.calibration import coverage
from play_core.calibration.detection import find_board
from play_core.calibration.folder import CaptureFolder, save_capture
from play_core.calibration.solution import Capture, poses_of, sightings_in
from play_core.geometry.poses import Array, angle_between, position_of
from play_core.sensing import ArmState

WANTED_CAPTURES, MOST_CAPTURES = 20, 50
_REST_S = 0.6
_STILL_M, _STILL_RAD, _STILL_PX = 0.0005, np.radians(0.1), 0.3


class GuidedArm(Protocol):
    """Nothing here can move it."""

    def state(self) -> ArmState: ...

    def tcp_at(self, stamp_s: float) -> Array: ...


class Collector:
    """`picture` gives a raw image that is newer than the call, and its stamp."""

    def __init__(
        self, folder: CaptureFolder, arm: GuidedArm, picture: Callable[[], tuple[Array, float]]
    ) -> None:
        self.folder, self._arm, self._picture = folder, arm, picture
        self._rested = arm.state()
        self._last_pixels: Array | None = None

    @property
    def lacking(self) -> str | None:
        """What the poses so far need most, or None once they suffice."""
        captures = self.folder.captures
        if coverage.FEWEST_POSES <= len(captures) < MOST_CAPTURES:
            found = coverage.shortcomings(
                poses_of(captures), sightings_in(captures), self.folder.lens, enough=0
            )
            if found:
                return found[0]
        return "go on to another place and tilt" if len(captures) < WANTED_CAPTURES else None

    def step(self) -> str | None:
        """Look once. Returns why no capture was taken, or None if one was, and has been saved."""
        state = self._arm.state()
        if not self._is_still(state.base_from_tcp):
            self._rested, self._last_pixels = state, None
        if state.stamp_s - self._rested.stamp_s < _REST_S:
            return "let go of the arm"
        if not coverage.is_new(state.base_from_tcp, poses_of(self.folder.captures)):
            return "move the arm on"
        rgb, stamp_s = self._picture()
        pose = self._arm.tcp_at(stamp_s)
        if not (self._is_still(pose) and self._is_still(self._arm.state().base_from_tcp)):
            return "let go of the arm"
        readings = find_board(rgb, self.folder.board, self.folder.lens)
        earlier, self._last_pixels = self._last_pixels, readings[0].pixels if readings else None
        if not readings:
            return "the board is not in view"
        # Two like pictures show that the board has stopped swinging, and that the camera has caught up.
        if earlier is None or np.median(KDTree(earlier).query(readings[0].pixels)[0]) > _STILL_PX:
            return "hold still"
        save_capture(self.folder, rgb, Capture(f"{len(self.folder.captures) + 1:02d}.png", pose, readings))
        return None

    def _is_still(self, base_from_tcp: Array) -> bool:
        rested = self._rested.base_from_tcp
        moved_m = np.linalg.norm(position_of(base_from_tcp) - position_of(rested))
        return bool(moved_m < _STILL_M and angle_between(base_from_tcp, rested) < _STILL_RAD)

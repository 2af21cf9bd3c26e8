"""Measures how far a rig's clock runs ahead of the wall's while the arm moves."""

import time
from collections.abc import Callable

from play_core.motion.drive import Drive, JointBlock
from play_core.sensing import ArmState


class TimedDrive:
    """A drive that keeps `lead_s`: rig time spent moving, less the wall time that it took.

    Wall time plus the lead is the time that a real arm would need, however fast or slow the simulator is.
    """

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._stamp_s = 0.0
        self.lead_s = 0.0

    def state(self) -> ArmState:
        state = self._drive.state()
        self._stamp_s = state.stamp_s
        return state

    def follow(self, block: JointBlock) -> ArmState:
        return self._timed(lambda: self._drive.follow(block))

    def grip(self, force_n: float | None) -> ArmState:
        return self._timed(lambda: self._drive.grip(force_n))

    def _timed(self, move: Callable[[], ArmState]) -> ArmState:
        # The gate reads the state before every motion, so the last stamp is this motion's start.
        began_s = time.monotonic()
        state = move()
        self.lead_s += state.stamp_s - self._stamp_s - (time.monotonic() - began_s)
        self._stamp_s = state.stamp_s
        return state


class Laps:
    """Times each attempt from the end of the one before. `lead_s` gives a `TimedDrive`'s."""

    def __init__(self, lead_s: Callable[[], float]) -> None:
        self._lead_s = lead_s
        self._start_s = self._clocks_s()

    def lap_s(self) -> tuple[float, float]:
        """Robot time and wall time since the last call."""
        (robot_start_s, wall_start_s), self._start_s = self._start_s, self._clocks_s()
        return self._start_s[0] - robot_start_s, self._start_s[1] - wall_start_s

    def _clocks_s(self) -> tuple[float, float]:
        wall_s = time.monotonic()
        return wall_s + self._lead_s(), wall_s

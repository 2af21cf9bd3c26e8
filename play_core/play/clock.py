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

"""A plan being sent to a drive, block by block."""

from collections import deque

import numpy as np

from play_core.geometry.poses import Array
from play_core.motion.drive import JointBlock
from play_core.motion.gate import Grip, Move, Plan
from play_core.motion.rates import PERIOD_S


class Stream:
    """The current move's targets, the `row` of the last one sent, and the steps to come. Not thread-safe."""

    positions_rad: Array
    near: Array
    _steps: deque[Move | Grip]

    def __init__(self, plan: Plan, block_s: float, near_block_s: float) -> None:
        self.switch(plan)
        self.row = 0
        self._block_rows = round(block_s / PERIOD_S)
        self._near_block_rows = round(near_block_s / PERIOD_S)
        self._rows_sent = 0
        self._announced_rad: Array | None = None

    @property
    def is_at_rest(self) -> bool:
        return self.row == len(self.positions_rad) - 1

    @property
    def is_done(self) -> bool:
        return self.is_at_rest and not self._steps

    @property
    def progress(self) -> float:
        """The share of the joint targets that has been sent."""
        left = len(self.positions_rad) - 1 - self.row
        left += sum(len(step.positions_rad) - 1 for step in self._steps if isinstance(step, Move))
        return self._rows_sent / (self._rows_sent + left) if left else 1.0

    def take(self) -> JointBlock | Grip | None:
        """The next command, which now counts as sent. None at the end."""
        while self.is_at_rest:
            if not self._steps:
                return None
            step = self._steps.popleft()
            move = step if isinstance(step, Move) else Move(self.positions_rad[-1:], self.near[-1:])
            self.positions_rad, self.near = move.positions_rad, move.near
            self.row = 0
            if isinstance(step, Grip):
                return step
        last = len(self.positions_rad) - 1
        rows = np.arange(self.row + 1, min(self.row + self._block_rows, last) + 1)
        if self.near[rows].any():
            rows = rows[: self._near_block_rows]
        next_rad = self.positions_rad.take(rows + 1, axis=0, mode="clip")
        velocities_rad_s = (next_rad - self.positions_rad[rows - 1]) / (2 * PERIOD_S)
        velocities_rad_s[rows == last] = 0
        self.row = int(rows[-1])
        self._rows_sent += len(rows)
        is_news, self._announced_rad = self._announced_rad is not self.positions_rad, self.positions_rad
        ahead_rad = self.positions_rad[rows[0] - 1 :] if is_news else None
        return JointBlock(PERIOD_S, self.positions_rad[rows], velocities_rad_s, ahead_rad)

    def switch(self, plan: Plan) -> None:
        """Go on with a plan whose first move begins with the targets sent so far in the current one."""
        first, *rest = plan
        assert isinstance(first, Move)
        self.positions_rad, self.near = first.positions_rad, first.near
        self._steps = deque(rest)

    def rewind(self, block: JointBlock, measured_rad: Array) -> None:
        """Take back the part of the last block that an interrupted drive did not get to."""
        rows = np.arange(self.row, self.row - len(block.positions_rad) - 1, -1)
        self.row = int(rows[np.linalg.norm(self.positions_rad[rows] - measured_rad, axis=1).argmin()])

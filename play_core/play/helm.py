"""Lets a policy replace its running chunk, ten times a second."""

from collections.abc import Callable

from play_core.errors import MotionRefused
from play_core.play.robot import Arm
from play_core.policy import Option, Steering

_PERIOD_S = 0.095


class Helm:
    """For one execution, which began with option number `taken`.

    Attributes:
        option: The one that is running.
        taken: Its number in the last proposal, until the policy has been told.
        brakes_for: Why the policy wants the arm at rest, if it does: to look again, or for its `setback`.
    """

    def __init__(self, option: Option, taken: int) -> None:
        self.option = option
        self.taken: int | None = taken
        self.brakes_for, self.setback = "", ""
        self._stamp_s = -float("inf")

    def steer(self, policy: Steering, arm: Arm, on_option: Callable[[Option, float], None]) -> None:
        """Call it as the arm moves. If the gate refuses every replacement, the running chunk goes on."""
        if self.brakes_for or (state := arm.state()).stamp_s - self._stamp_s < _PERIOD_S:
            return
        proposal = policy.steer(self.taken, state)
        self._stamp_s, self.taken = state.stamp_s, None
        self.brakes_for, self.setback = proposal.change or proposal.setback, proposal.setback
        for number, option in enumerate(proposal.options):
            try:
                arm.replace(option.chunk.until(option.pause))
            except MotionRefused:
                continue
            self.option, self.taken = option, number
            on_option(option, state.stamp_s)
            return

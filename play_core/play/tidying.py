"""Has the arm put right what is out of place, and remembers what it has tried in vain."""

from collections.abc import Callable, Collection, Mapping

import numpy as np

from play_core.errors import MotionRefused, MotionStopped
from play_core.geometry.poses import position_of
from play_core.play.backoff import Backoff
from play_core.play.robot import Robot
from play_core.policy import Option
from play_core.sensing import Observation

_TIDYING = "tidying"
_SAME_GRASP_M = 0.02
_REMEMBERED = 12


class Tidying:
    """`chores` says, for each thing that was last seen out of place, what a person would have to do."""

    def __init__(
        self, robot: Robot, longest_rest: int, stopping: Callable[[], bool], on_status: Callable[[str], None]
    ) -> None:
        self._robot, self._stopping, self._on_status = robot, stopping, on_status
        self._backoff = Backoff(longest_rest)
        self._tried: list[Option] = []
        self.chores: Mapping[str, str] = {}

    def is_resting(self, count: int) -> bool:
        return self._backoff.is_resting(_TIDYING, count)

    def forget(self) -> None:
        """All is in order."""
        self._backoff.clear(_TIDYING)
        self._tried.clear()

    def tidy(self, scene: Observation, stuck: Collection[str], count: int, may_move: bool) -> bool:
        """Whether the arm has moved, as it does if the tidier sees a need and the gate allows a way."""
        self._on_status("looking for what is out of place")
        proposal = self._robot.tidier.tidy(scene, self._robot.arm.state().base_from_tcp, stuck)
        self.chores = proposal.rejections
        if not proposal.options:
            self._backoff.clear(_TIDYING)
            return False
        self._backoff.fail(_TIDYING, count)
        return may_move and any(map(self._carry_out, sorted(proposal.options, key=self._times_tried)))

    def _times_tried(self, option: Option) -> tuple[int, int]:
        """With that very grasp, and with any."""
        gaps_m = [
            np.linalg.norm(position_of(one.waypoints[0] - option.waypoints[0]))
            for one in self._tried
            if one.demo == option.demo
        ]
        return int(np.less(gaps_m, _SAME_GRASP_M).sum()), len(gaps_m)

    def _carry_out(self, option: Option) -> bool:
        arm, recorder = self._robot.arm, self._robot.recorder
        self._on_status(option.demo)
        try:
            arm.check(option.chunk)
        except MotionRefused:
            return False
        self._tried = [*self._tried, option][-_REMEMBERED:]
        # Noted first, so that no crash leaves a motion without a record.
        recorder.note("recovery", f"{arm.state().stamp_s:.2f} s: {option.demo}")
        try:
            arm.execute(option.chunk, self._stopping, lambda share: None)
        except (MotionRefused, MotionStopped) as error:
            recorder.note("mishap", f"{option.demo}: the motion ended early: {error}")
        return True

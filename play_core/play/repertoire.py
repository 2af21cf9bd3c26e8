"""The warping policy and a learned one, as one."""

from collections.abc import Sequence

from play_core.geometry.poses import Array
from play_core.policy import Policy, Proposal, Steering, is_learned
from play_core.sensing import ArmState, Observation


class Repertoire:
    """Implements `Steering`. Whichever made the last proposal goes on with it."""

    def __init__(self, warping: Policy, learned: Steering) -> None:
        self._warping, self._acting = warping, warping
        self._learned, self.steer = learned, learned.steer

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        self._acting = self._learned if any(map(is_learned, demos)) else self._warping
        return self._acting.propose(task, demos, scene, start, covered)

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        return self._acting.proceed(taken, scene, state)

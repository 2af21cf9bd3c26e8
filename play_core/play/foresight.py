"""Keeps back the plans that a world model expects to fail."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.policy import Policy, Proposal
from play_core.sensing import ArmState, Observation


class Foresight(Protocol):
    def chance(self, task: str, scene: Observation, plan: Chunk) -> float | None:
        """That the plan does the task, from home in that scene; None if it cannot say."""
        ...


class Foreseeing:
    """Implements `Policy`. Only the first proposal of a try is checked, since that holds the whole plan."""

    def __init__(self, policy: Policy, foresight: Foresight, least_chance: float) -> None:
        self._policy, self._foresight, self._least = policy, foresight, least_chance
        self._origins: list[int] | None = None

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        left, rejections = list(demos), dict[str, str]()
        while True:
            proposal = self._policy.propose(task, left, scene, start, covered)
            rejections |= proposal.rejections
            self._origins = []
            for number, option in enumerate(proposal.options):
                chance = self._foresight.chance(task, scene, option.chunk)
                if chance is None or chance >= self._least:
                    self._origins.append(number)
                else:
                    rejections[option.demo] = f"the world model gives it a chance of only {chance:.2f}"
            # A policy offers only its best demos, so the others get their turn.
            others = [demo for demo in left if demo not in {one.demo for one in proposal.options}]
            if self._origins or len(others) in (0, len(left)):
                options = [proposal.options[number] for number in self._origins]
                return replace(proposal, options=options, rejections=rejections)
            left = others

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        origins, self._origins = self._origins, None
        return self._policy.proceed(origins[taken] if origins and taken is not None else taken, scene, state)

"""Whoever writes the programs, and what it is told."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from play_core.sensing import Observation
from play_core.stock.inventory import Inventory, Stock
from play_learn.skills.diagnosis import Diagnosis
from play_learn.skills.goals import Goal
from play_learn.skills.library import Draft, Library, Tried


@dataclass(frozen=True)
class Failure:
    """An attempt that a later one can learn from. An earlier goal's has no `program`."""

    tried: Tried
    hint: str = ""
    program: str = ""


class Author(Protocol):
    def understand(self, instruction: str, scene: Observation, stock: Stock) -> list[Goal]:
        """The goals that a person's words set, in order. Raises BadInput."""
        ...

    def imagine(self, goals: Sequence[Goal], scene: Observation, seen: Inventory) -> Sequence[Goal]:
        """Those of the open goals that are worth proposing."""
        ...

    def write(
        self, goal: Goal, scene: Observation, seen: Inventory, library: Library, failures: Sequence[Failure]
    ) -> Draft | None:
        """None if it has nothing left to try."""
        ...

    def diagnose(
        self, goal: Goal, program: str, found: Diagnosis, before: Observation, after: Observation
    ) -> Diagnosis:
        """`found` is what the errors and the depth pictures say by themselves."""
        ...

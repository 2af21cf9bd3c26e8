"""Facts: the vocabulary that tasks, planner, judge and referee share."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol


class Fact(NamedTuple):
    """`thing` rests on or in `place`. The names are the user's own."""

    thing: str
    place: str

    def __str__(self) -> str:
        return f"[{self.thing}, {self.place}]"


Truth = bool | None
"""What is known about a fact: true, false, or None for unknown."""


class Step(Protocol):
    """A task, as far as facts go."""

    @property
    def needs(self) -> tuple[Fact, ...]: ...

    @property
    def gives(self) -> tuple[Fact, ...]: ...


def facts_in(tasks: Iterable[Step]) -> list[Fact]:
    """All that they need or give, in order of first mention."""
    return list(dict.fromkeys(fact for task in tasks for fact in (*task.needs, *task.gives)))


def names_in(tasks: Iterable[Step]) -> tuple[str, ...]:
    """Of the things and places in those facts, sorted."""
    return tuple(sorted({name for fact in facts_in(tasks) for name in fact}))

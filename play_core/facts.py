"""Facts: the vocabulary that tasks, planner, judge and referee share."""

from typing import NamedTuple


class Fact(NamedTuple):
    """`thing` rests on or in `place`. The names are the user's own."""

    thing: str
    place: str

    def __str__(self) -> str:
        return f"[{self.thing}, {self.place}]"


Truth = bool | None
"""What is known about a fact: true, false, or None for unknown."""

"""One function of the library, with what it is for and how it has fared."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, field_validator

from play_core.files import Section
from play_learn.skills.code import Function, functions_in
from play_learn.skills.faults import Fault
from play_learn.skills.goals import SCALES_M, THING_SCALES_M, Goal, Kind, Situation, likeness

Role = Kind | Literal["take", "helper"]
"""A skill of a `Kind` takes a thing and a place, and one that is to `take` only a thing."""

# As if it had been tried this often, anywhere, with this much success.
_PRIOR_TRIES, PRIOR = 0.5, 0.35
_UNTRIED = 0.5
_UNLIKE = 0.12
"""A use that is less alike counts for nothing, or enough of them would pass for one that is alike."""
_RECENT, _LEAST_TRIES, _LEAST_RATE = 8, 4, 0.4


def _has_known_names(sizes_m: dict[str, float]) -> dict[str, float]:
    for name in sizes_m.keys() - SCALES_M.keys():
        raise ValueError(f"{name!r:.40} is no size; choose from {', '.join(SCALES_M)}")
    return sizes_m


Sizes = Annotated[dict[str, float], AfterValidator(_has_known_names)]


class Use(Section):
    situation: Sizes
    success: bool


class Skill(Section):
    """Attributes:
    names: The only thing and place that it is for, if it relies on a demo of those.
    choices: The search's own note of what it chose.
    """

    code: str
    role: Role
    author: str
    names: tuple[str, str] | None = None
    choices: dict[str, int] = {}  # noqa: RUF012
    record: tuple[Use, ...] = ()

    @field_validator("code")
    @classmethod
    def _is_one_function(cls, code: str) -> str:
        try:
            function, *others = functions_in(code)
        except Fault as fault:
            raise ValueError(str(fault)) from None
        if others:
            raise ValueError("holds more than one function")
        return function.source

    @cached_property
    def function(self) -> Function:
        return Function(self.code)

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def successes(self) -> int:
        return sum(one.success for one in self.record)

    @property
    def preconditions(self) -> dict[str, tuple[float, float]]:
        """The least and the most of each size with which it has worked."""
        worked = [one.situation for one in self.record if one.success]
        sizes_m = {name: [one.get(name, 0.0) for one in worked] for name in self._scales_m}
        return {name: (min(own), max(own)) for name, own in sizes_m.items() if worked}

    @property
    def is_retired(self) -> bool:
        """Whether it has lately failed too often where it once worked. To fail elsewhere is no fault."""
        bounds_m, scales_m = self.preconditions.items(), self._scales_m
        recent = [
            one.success
            for one in self.record
            if all(
                low_m - scales_m[name] / 2 <= one.situation.get(name, 0.0) <= high_m + scales_m[name] / 2
                for name, (low_m, high_m) in bounds_m
            )
        ][-_RECENT:]
        return len(recent) >= _LEAST_TRIES and bool(np.mean(recent) < _LEAST_RATE)

    def is_for(self, goal: Goal, role: Role) -> bool:
        return self.role == role and not self.is_retired and self.names in (None, (goal.thing, goal.place))

    def chance(self, now: Situation) -> float:
        """That it works, by its uses in like situations. One that a person has added is worth a try."""
        if not self.record:
            return _UNTRIED
        weights = likeness(now, [one.situation for one in self.record], self._scales_m)
        weights = (weights - _UNLIKE).clip(0)
        successes = weights @ np.array([one.success for one in self.record], float)
        return float((successes + _PRIOR_TRIES * PRIOR) / (weights.sum() + _PRIOR_TRIES))

    @property
    def _scales_m(self) -> Mapping[str, float]:
        return THING_SCALES_M if self.role == "take" else SCALES_M

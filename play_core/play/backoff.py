"""Rests what keeps failing, for ever longer."""

from collections.abc import Iterable

from play_core.play.attempt import Attempt, Result
from play_core.policy import is_learned


class Backoff:
    """Time is counted in attempts. After n failures in a row, a thing rests for 2ⁿ⁻¹, up to `longest`.

    One failure is chance, and earns no rest.
    """

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._streaks: dict[str, tuple[int, int]] = {}

    @classmethod
    def of_tasks(cls, history: Iterable[Attempt], longest: int) -> "Backoff":
        backoff = cls(longest)
        for attempt in history:
            if attempt.outcome == Result.SUCCESS:
                backoff.clear(attempt.task)
            # A learned policy's failure, or one on purpose, leaves open whether the task can be done.
            elif attempt.outcome == Result.FAILURE and not (is_learned(attempt.demo) or attempt.is_explored):
                backoff.fail(attempt.task, attempt.number)
        return backoff

    def fail(self, name: str, now: int) -> None:
        self._streaks[name] = self.failures(name) + 1, now

    def clear(self, name: str) -> None:
        self._streaks.pop(name, None)

    def failures(self, name: str) -> int:
        return self._streaks.get(name, (0, 0))[0]

    def is_resting(self, name: str, now: int) -> bool:
        failures, last = self._streaks.get(name, (0, 0))
        return failures > 1 and now - last < min(2 ** (failures - 1), self._longest)

"""Tether's two choices, made from the attempts so far: which task to aim for, and which demos to try."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from play_core.play.attempt import Attempt, Result


def draw_targets(
    tasks: Sequence[str], history: Iterable[Attempt], temperature: float, rng: np.random.Generator
) -> list[str]:
    """Every task, drawn without replacement by the softmax of its negated count of successes."""
    successes = Counter(attempt.task for attempt in history if attempt.result == Result.SUCCESS)
    # Sorting by logit plus Gumbel noise is such a draw, and cannot underflow after days of play.
    scores = np.array([-successes[task] / temperature for task in tasks]) + rng.gumbel(size=len(tasks))
    return [tasks[index] for index in np.argsort(-scores)]


def rank_demos(
    task: str, demos: Iterable[str], history: Iterable[Attempt], exploration: float, window: int
) -> list[str]:
    """By falling upper confidence bound, mean + exploration·√(2 ln t / n). Untried demos come first."""
    rewards: dict[str, list[bool]] = {demo: [] for demo in demos}
    for attempt in history:
        is_judged = attempt.result in (Result.SUCCESS, Result.FAILURE)
        if is_judged and attempt.task == task and attempt.demo in rewards:
            rewards[attempt.demo].append(attempt.result == Result.SUCCESS)
    recent = {demo: values[-window:] for demo, values in rewards.items()}
    tries = sum(map(len, recent.values()))

    def bound(demo: str) -> float:
        if not (count := len(recent[demo])):
            return math.inf
        return sum(recent[demo]) / count + exploration * math.sqrt(2 * math.log(tries) / count)

    return sorted(recent, key=bound, reverse=True)

"""Choices made from the attempts so far: the task to aim for, the demos to try, and where not to place."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from play_core.demos.task import Task, Tasks
from play_core.geometry.poses import Array
from play_core.play.attempt import Attempt, Result, blame

# Once this many are covered, the gaps between them are smaller than a placement's error.
_MOST_COVERED = 300
_FORGIVEN, _FORGIVEN_SHARE = 1, 0.2


def draw_targets(
    tasks: Sequence[str], history: Iterable[Attempt], temperature: float, rng: np.random.Generator
) -> list[str]:
    """Every task, drawn without replacement by the softmax of its negated count of successes."""
    # Otherwise a task that cannot be judged would stay the least practised, and crowd out the rest.
    successes = Counter(one.task for one in history if one.outcome in (Result.SUCCESS, Result.UNKNOWN))
    # Sorting by logit plus Gumbel noise is such a draw, and cannot underflow after days of play.
    scores = np.array([-successes[task] / temperature for task in tasks]) + rng.gumbel(size=len(tasks))
    return [tasks[index] for index in np.argsort(-scores)]


def covered_by(task: Task, tasks: Tasks, history: Iterable[Attempt]) -> Array:
    """The x, y and yaw (N, 3) at which the tasks that give what this one does have left their loads."""
    alike = {other.name for other in tasks.values() if other.gives == task.gives}
    poses = [pose for attempt in history if attempt.task in alike for pose in attempt.placed]
    return np.reshape(poses[-_MOST_COVERED:], (-1, 3))


def in_batches(demos: Sequence[str], size: int) -> list[Sequence[str]]:
    return [demos[first : first + size] for first in range(0, len(demos), size)]


def rank_demos(
    task: str, demos: Iterable[str], history: Iterable[Attempt], exploration: float, window: int
) -> list[str]:
    """By falling upper confidence bound, mean + exploration·√(2 ln t / n). Untried demos come first."""
    recent = {demo: values[-window:] for demo, values in _rewards(task, demos, history).items()}
    tries = sum(map(len, recent.values()))

    def bound(demo: str) -> float:
        if not (count := len(recent[demo])):
            return math.inf
        return sum(recent[demo]) / count + exploration * math.sqrt(2 * math.log(tries) / count)

    return sorted(recent, key=bound, reverse=True)


def proven(task: Task, history: Iterable[Attempt]) -> list[str]:
    """Its promoted demos, but for those that have gone wrong too often to be a help."""
    return [
        demo
        for demo, rewards in _rewards(task.name, task.promoted, history).items()
        if rewards.count(False) <= max(_FORGIVEN, _FORGIVEN_SHARE * len(rewards))
    ]


def _rewards(task: str, demos: Iterable[str], history: Iterable[Attempt]) -> dict[str, list[bool]]:
    """A try that went wrong counts against its demo, even if the attempt then ended well."""
    rewards: dict[str, list[bool]] = {demo: [] for demo in demos}
    for attempt in history:
        is_judged = attempt.result in (Result.SUCCESS, Result.FAILURE) and not attempt.is_explored
        if is_judged and attempt.task == task:
            blamed = [
                next((demo for demo in rewards if mishap.startswith(blame(demo))), attempt.demo)
                for mishap in attempt.mishaps
            ]
            for demo in rewards.keys() & {attempt.demo, *blamed}:
                rewards[demo].append(attempt.result == Result.SUCCESS and demo not in blamed)
    return rewards

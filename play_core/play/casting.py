"""Who gets a task: the demos, or a learned policy."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from play_core.play.attempt import Attempt, Result
from play_core.play.choice import rank_demos
from play_core.policy import is_learned
from play_core.settings import PlaySettings

DECLINED = "declined"
"""The event of a learned policy or VLA that gave no motion. Its detail is the task, and then the reasons."""
_DEMOS = "demos"


@dataclass(frozen=True)
class Casting:
    """Attributes:
    policy: Gives the latest policy's name, if there is one.
    declined: Gives the details of the `DECLINED` events.
    examined: If any, the policy has `trials` goes at each of these tasks, and the demos only set the scene.
    """

    policy: Callable[[], str | None] = lambda: None
    declined: Callable[[], Iterable[str]] = tuple
    examined: Collection[str] = ()
    trials: int = 0

    def policy_for(self, task: str, history: Sequence[Attempt], settings: PlaySettings) -> str | None:
        """The policy's name if it is its turn. It is one arm of a bandit, and the demos are the other."""
        own = [one for one in history if one.task == task]
        # After its failure the demos change the scene, so that it does not fail at the same one again.
        if not (policy := self.policy()) or (
            own and is_learned(own[-1].demo) and own[-1].outcome != Result.SUCCESS
        ):
            return None
        if self.examined:
            return policy if task in self.unfinished(history) else None
        best = rank_demos(
            task, [policy, _DEMOS], map(_as_arm, own), settings.exploration, settings.reward_window
        )[0]
        return policy if best == policy else None

    def unfinished(self, history: Iterable[Attempt]) -> list[str]:
        """The examined tasks that still lack trials."""
        counts = Counter(one.task for one in history if is_trial(one))
        counts.update(detail.partition("\n")[0] for detail in self.declined())
        return [task for task in self.examined if counts[task] < self.trials]


def _as_arm(attempt: Attempt) -> Attempt:
    """A policy that knocks a thing out of view, or halts the arm, has failed too."""
    if not is_learned(attempt.demo):
        return replace(attempt, demo=_DEMOS)
    return replace(attempt, result=Result.SUCCESS if attempt.outcome == Result.SUCCESS else Result.FAILURE)


def is_trial(attempt: Attempt) -> bool:
    return is_learned(attempt.demo) and attempt.result != Result.ABORTED

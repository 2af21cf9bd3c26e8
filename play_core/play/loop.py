"""The play loop: aim for the least practised task, plan, try the first step, and tidy up if need be."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from play_core.demos.task import Tasks
from play_core.errors import NoFeasibleDemo
from play_core.play.attempt import BUILT_IN, Attempt, Result
from play_core.play.backoff import Backoff
from play_core.play.casting import DECLINED, Casting
from play_core.play.choice import draw_targets
from play_core.play.homing import look_from_home
from play_core.play.robot import Journal, Robot
from play_core.play.tidying import Tidying
from play_core.play.trial import Made, Trials
from play_core.policy import VLA, is_learned
from play_core.sensing import Observation
from play_core.settings import Settings


@dataclass
class _Round:
    """What one view has led to.

    Attributes:
        reasons: Why each task did not run.
        chores: What the tidier could not put right.
        resting: The first steps that were passed over, each with its target.
        surveyed: The sets of stuck things that the tidier has been asked about.
    """

    scene: Observation
    may_tidy: bool
    failures: Backoff
    reasons: dict[str, list[str]] = field(default_factory=dict)
    chores: Mapping[str, str] = field(default_factory=dict)
    resting: dict[str, str] = field(default_factory=dict)
    surveyed: set[frozenset[str]] = field(default_factory=set)
    is_stale: bool = False


class Player:
    """Plays on from the journal's attempts.

    `stopping` is polled, also while the arm moves. `on_status` gets a few words on what is happening, and
    `on_stuck` what holds up some of the tasks.
    """

    def __init__(
        self,
        robot: Robot,
        tasks: Tasks,
        settings: Settings,
        journal: Journal,
        seed: int,
        stopping: Callable[[], bool],
        on_status: Callable[[str], None],
        on_stuck: Callable[[str], None],
        casting: Casting | None = None,
    ) -> None:
        self._casting = casting or Casting()
        self._vla_share = settings.vla.share if robot.vla and not self._casting.examined else 0.0
        self._robot, self._tasks, self._settings, self._journal = robot, tasks, settings.play, journal
        self._seed, self._stopping, self._on_status, self._on_stuck = seed, stopping, on_status, on_stuck
        self._trials = Trials(robot, tasks, settings, stopping, on_status)
        self._tidying = Tidying(robot, settings.play.longest_rest, stopping, on_status)
        self._refusals, self._planless = (Backoff(settings.play.longest_rest) for _ in range(2))
        self._history = journal.attempts()
        self._succeeded_at, self._reprieves = len(self._history), 0
        self._last_view: Observation | None = None
        self._unjudged: tuple[Attempt, Observation] | None = None
        self._told: set[str] = set()

    def attempt(self) -> Attempt:
        """Make one, and return it once it is on disk.

        Raises NeedsPerson, with the arm parked if it can be, and Interrupted once `stopping`.
        """
        looks, recoveries = self._settings.looks, self._settings.recoveries
        while looks:
            last, self._last_view = self._last_view, None
            scene = look_from_home(self._robot, self._settings, self._stopping, self._on_status, last)
            self._judge_again(scene)
            self._history = self._journal.attempts()
            now = _Round(scene, recoveries > 0, Backoff.of_tasks(self._history, self._settings.longest_rest))
            if attempt := self._try_targets(now) or self._try_resting(now):
                self._take_stock(now, attempt)
                return attempt
            recoveries, looks = (recoveries - 1, looks) if now.is_stale else (recoveries, looks - 1)
        chores = now.chores.values() or ["put the things back as they are in the first views of the demos"]
        lines = [line for task in self._tasks for line in now.reasons.get(task, ())]
        raise NoFeasibleDemo("\n  ".join([f"no task can be tried; {'; '.join(chores)}", *lines]))

    def _try_targets(self, now: _Round) -> Attempt | None:
        """By the best plans first, and then by ways round the steps that rest or are refused."""
        history, count = self._history, len(self._history)
        # Seeded by the attempt's number, so that a resumed session does not repeat its first draws.
        rng = np.random.default_rng([self._seed, count])
        targets = draw_targets(list(self._tasks), history, self._settings.task_temperature, rng)
        wanted = self._casting.unfinished(history)
        targets.sort(key=lambda target: (self._planless.is_resting(target, count), target not in wanted))
        blocked: frozenset[str] = frozenset()
        while True:
            for target in (target for target in targets if target not in blocked):
                attempt = self._work_towards(now, target, blocked)
                if attempt or now.is_stale:
                    return attempt
            if blocked == (blocked := frozenset([*now.reasons, *now.resting])):
                return None

    def _work_towards(self, now: _Round, target: str, blocked: Collection[str]) -> Attempt | None:
        self._on_status(f"planning for {target}")
        plan, count = self._robot.planner.plan(target, now.scene, blocked), len(self._history)
        if not plan.steps:
            if not blocked:
                now.reasons.setdefault(target, [f"{target}: {plan.reason}"])
                self._robot.recorder.note("no_plan", f"{target}: {plan.reason}")
                self._planless.fail(target, count)
                self._tidy(now, ())
            return None
        self._planless.clear(target)
        if not any(one.is_resting(plan.steps[0], count) for one in (now.failures, self._refusals)):
            return self._try(now, plan.steps[0], target)
        now.resting.setdefault(plan.steps[0], target)
        self._tidy(now, self._things_of(plan.steps[0]))
        return None

    def _try_resting(self, now: _Round) -> Attempt | None:
        """Nothing else can run, so no rest would ever end."""
        settings = self._settings
        streaks = Backoff.of_tasks(self._history[self._succeeded_at :], settings.longest_rest)
        for task in sorted(now.resting, key=now.failures.failures):
            if now.is_stale:
                return None
            if streaks.failures(task) >= settings.give_up_after + min(self._reprieves, settings.recoveries):
                last = next(one for one in reversed(self._history) if one.task == task)
                now.reasons[task] = [_failing(last, streaks.failures(task))]
            elif attempt := self._try(now, task, now.resting[task]):
                return attempt
        if not now.is_stale:
            stuck = [thing for task in now.reasons for thing in self._things_of(task)]
            self._tidy(now, stuck, is_last_resort=True)
        return None

    def _try(self, now: _Round, task: str, target: str) -> Attempt | None:
        if task in now.reasons:
            return None
        make = partial(self._trials.make, self._tasks[task], target, now.scene, self._history)
        policy = self._casting.policy_for(task, self._history, self._settings)
        draw = np.random.default_rng([self._seed, len(self._history), 1]).random()
        made = make(policy := policy or (VLA if draw < self._vla_share else None))
        if policy and not isinstance(made, Made):
            self._robot.recorder.note(DECLINED, "\n".join([task, *made]))
            made = make(None)
        if isinstance(made, Made):
            self._refusals.clear(task)
            if made.attempt.result == Result.UNKNOWN and made.attempt.judge == BUILT_IN:
                self._unjudged = made.attempt, now.scene
            else:
                self._last_view = made.after
            return made.attempt
        now.reasons[task] = made
        self._robot.recorder.note("refusal", "\n".join(made))
        self._refusals.fail(task, len(self._history))
        self._tidy(now, self._things_of(task))
        return None

    def _tidy(self, now: _Round, stuck: Collection[str], *, is_last_resort: bool = False) -> None:
        count, things = len(self._history), frozenset(stuck)
        if is_last_resort or not (things in now.surveyed or self._tidying.is_resting(count)):
            now.surveyed.add(things)
            now.is_stale = self._tidying.tidy(now.scene, sorted(things), count, now.may_tidy)
            now.chores = self._tidying.chores
            self._reprieves += now.is_stale

    def _things_of(self, task: str) -> list[str]:
        return [fact.thing for fact in self._tasks[task].gives]

    def _take_stock(self, now: _Round, attempt: Attempt) -> None:
        """Each thing or task that is in trouble is told of once, until it has had a success again."""
        troubles, enough = dict(now.chores), self._settings.give_up_after
        for task, reasons in now.reasons.items():
            if max(self._refusals.failures(task), self._planless.failures(task)) >= enough:
                troubles[task] = next(iter(reasons), task)
        if attempt.outcome == Result.SUCCESS:
            self._succeeded_at, self._reprieves = attempt.number, 0
            self._told -= {attempt.task, *self._things_of(attempt.task)} - troubles.keys()
        elif (failures := now.failures.failures(attempt.task) + 1) >= enough and not is_learned(attempt.demo):
            troubles[attempt.task] = _failing(attempt, failures)
        if new := [text for name, text in troubles.items() if name not in self._told]:
            self._on_stuck(f"some tasks are held up; {'; '.join(new)}")
            self._told.update(troubles)
        if not (now.reasons or now.chores or now.resting):
            self._tidying.forget()

    def _judge_again(self, scene: Observation) -> None:
        """The arm has only parked since, so a later view is as good a witness, and may hide less."""
        if self._unjudged:
            (attempt, before), self._unjudged = self._unjudged, None
            if (verdict := self._robot.judge.judge(attempt.task, before, scene)).result != Result.UNKNOWN:
                self._journal.change_verdict(attempt.judged(verdict, BUILT_IN))


def _failing(last: Attempt, failures: int) -> str:
    return f"{last.task}: has failed {failures} times in a row: {last.reason}"

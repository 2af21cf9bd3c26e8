"""The play loop: aim for the least practised task, plan, try the first step, and tidy up if need be."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from play_core.demos.task import Tasks
from play_core.errors import Interrupted, MotionRefused, MotionStopped, NeedsPerson, NoFeasibleDemo
from play_core.play.attempt import BUILT_IN, Attempt, Result
from play_core.play.backoff import Backoff
from play_core.play.choice import draw_targets
from play_core.play.robot import Journal, Robot
from play_core.play.trial import Made, Trials
from play_core.sensing import Observation
from play_core.settings import Settings

_STILL_RAD = 0.01
_TIDYING = "tidying"


@dataclass
class _Round:
    """What one view has led to: why each task did not run, and what the tidier could not put right."""

    scene: Observation
    may_tidy: bool
    reasons: dict[str, list[str]] = field(default_factory=dict)
    chores: list[str] = field(default_factory=list)
    is_stale: bool = False


class Player:
    """Plays on from the journal's attempts.

    `stopping` is polled, also while the arm moves. `on_status` gets a few words on what is happening, and
    `on_stuck` what a person would have to do for all of the tasks to go on.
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
    ) -> None:
        self._robot, self._tasks, self._settings, self._journal = robot, tasks, settings.play, journal
        self._seed, self._stopping, self._on_status, self._on_stuck = seed, stopping, on_status, on_stuck
        self._trials = Trials(robot, tasks, settings, stopping, on_status)
        self._refusals = Backoff(settings.play.longest_rest)
        self._history = journal.attempts()
        self._began_at = len(self._history)
        self._last_view: Observation | None = None
        self._unjudged: tuple[Attempt, Observation] | None = None
        self._told: list[str] = []

    def attempt(self) -> Attempt:
        """Make one, and return it once it is on disk.

        Raises NeedsPerson, with the arm parked if it can be, and Interrupted once `stopping`.
        """
        looks, recoveries = self._settings.looks, self._settings.recoveries
        while looks:
            scene = self._look_from_home()
            self._judge_again(scene)
            self._history = self._journal.attempts()
            now = _Round(scene, may_tidy=recoveries > 0)
            if attempt := self._try_targets(now):
                self._tell(now.chores)
                if not (now.reasons or now.chores):
                    self._refusals.clear(_TIDYING)
                return attempt
            recoveries, looks = (recoveries - 1, looks) if now.is_stale else (recoveries, looks - 1)
        chores = now.chores or ["put the things back as they are in the first views of the demos"]
        lines = [line for task in self._tasks for line in now.reasons.get(task, ())]
        raise NoFeasibleDemo("\n  ".join([f"no task can be tried; {'; '.join(chores)}", *lines]))

    def _try_targets(self, now: _Round) -> Attempt | None:
        history, settings, count = self._history, self._settings, len(self._history)
        # Seeded by the attempt's number, so that a resumed session does not repeat its first draws.
        targets = draw_targets(
            list(self._tasks), history, settings.task_temperature, np.random.default_rng([self._seed, count])
        )
        failures = Backoff.of_tasks(history, settings.longest_rest)
        resting: dict[str, str] = {}
        for target in targets:
            self._on_status(f"planning for {target}")
            plan = self._robot.planner.plan(target, now.scene)
            if not plan.steps:
                now.reasons.setdefault(target, [f"{target}: {plan.reason}"])
                self._robot.recorder.note("no_plan", f"{target}: {plan.reason}")
                self._tidy(now, ())
            elif any(one.is_resting(plan.steps[0], count) for one in (failures, self._refusals)):
                if plan.steps[0] not in resting:
                    resting[plan.steps[0]] = target
                    self._tidy(now, self._things_of(plan.steps[0]))
            elif attempt := self._try(now, plan.steps[0], target):
                return attempt
            if now.is_stale:
                return None
        # Nothing else can run, so no rest would ever end.
        streaks = Backoff.of_tasks(history[self._began_at :], settings.longest_rest)
        for task in sorted(resting, key=failures.failures):
            if streaks.failures(task) >= settings.give_up_after:
                last = next(one for one in reversed(history) if one.task == task)
                now.reasons[task] = [
                    f"{task}: has failed {streaks.failures(task)} times in a row: {last.reason}"
                ]
            elif attempt := self._try(now, task, resting[task]):
                return attempt
            if now.is_stale:
                return None
        self._tidy(
            now, [thing for task in now.reasons for thing in self._things_of(task)], is_last_resort=True
        )
        return None

    def _try(self, now: _Round, task: str, target: str) -> Attempt | None:
        if task in now.reasons:
            return None
        made = self._trials.make(self._tasks[task], target, now.scene, self._history)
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
        """Put one thing right, if the tidier sees a need and the gate allows a way."""
        robot, count = self._robot, len(self._history)
        if self._refusals.is_resting(_TIDYING, count) and not is_last_resort:
            return
        self._on_status("looking for what is out of place")
        proposal = robot.tidier.tidy(now.scene, robot.arm.state().base_from_tcp, stuck)
        now.chores = list(proposal.rejections.values())
        if not proposal.options:
            self._refusals.clear(_TIDYING)
            return
        self._refusals.fail(_TIDYING, count)
        for option in proposal.options if now.may_tidy else ():
            self._on_status(option.demo)
            try:
                robot.arm.execute(option.chunk, self._stopping, lambda share: None)
                detail = option.demo
            except MotionRefused:
                continue
            except MotionStopped as error:
                detail = f"{option.demo}; the motion ended early: {error}"
            robot.recorder.note("recovery", detail)
            now.is_stale = True
            return

    def _things_of(self, task: str) -> list[str]:
        return [fact.thing for fact in self._tasks[task].gives]

    def _tell(self, chores: Sequence[str]) -> None:
        if chores and list(chores) != self._told:
            self._on_stuck(f"some tasks cannot be tried; {'; '.join(chores)}")
            self._told = list(chores)

    def _judge_again(self, scene: Observation) -> None:
        """The arm has only parked since, so a later view is as good a witness, and may hide less."""
        if self._unjudged:
            (attempt, before), self._unjudged = self._unjudged, None
            if (verdict := self._robot.judge.judge(attempt.task, before, scene)).result != Result.UNKNOWN:
                self._journal.change_verdict(attempt.judged(verdict, BUILT_IN))

    def _look_from_home(self) -> Observation:
        """A view with the arm parked, which the gate has too."""
        arm, scene = self._robot.arm, self._last_view
        self._last_view = None
        problem = ""
        for _ in range(self._settings.looks + 1):
            if self._stopping():
                raise Interrupted
            state = arm.state()
            if scene is None or state.stamp_s - scene.stamp_s > self._settings.snapshot_age_s:
                self._on_status("looking")
                scene = self._robot.cameras.observe()
            arm.set_scene(scene)
            try:
                arm.park(self._stopping)
                if np.abs(arm.state().positions_rad - state.positions_rad).max() < _STILL_RAD:
                    return scene
            except (MotionRefused, MotionStopped) as error:
                problem = f": {error}"
            scene = None
        raise NeedsPerson(f"the arm cannot park{problem}; free it, and take out whatever it holds")

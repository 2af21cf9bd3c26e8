"""One attempt at one goal: write a program, run it, verify, diagnose, and keep what worked."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from play_core.demos.task import Tasks
from play_core.errors import BadInput, Interrupted, MotionCancelled
from play_core.facts import names_in
from play_core.play.attempt import BUILT_IN, Attempt, Result, Verdict
from play_core.play.clock import Laps
from play_core.play.homing import look_from_home
from play_core.play.robot import Brief, Journal, Robot
from play_core.play.trial import recorded_if_aborted
from play_core.sensing import Observation
from play_core.settings import Settings
from play_core.stock.inventory import Inventory
from play_learn.skills.api import Api, Stage
from play_learn.skills.author import Author, Failure
from play_learn.skills.diagnosis import Diagnosis, diagnose
from play_learn.skills.faults import OF_TAKING, Fault
from play_learn.skills.goals import Goal
from play_learn.skills.library import Draft, Library, Tried
from play_learn.skills.sandbox import run_program
from play_learn.skills.skill import Skill

SKILL = "skills/"
"""Begins the name that an attempt has in place of a demo's."""


@dataclass(frozen=True)
class Outcome:
    """`failure` and `diagnosis` are None for a success."""

    goal: Goal
    attempt: Attempt
    program: str
    failure: Failure | None
    diagnosis: Diagnosis | None


class Agent:
    """`stopping` and `on_status` are as a `Player`'s. `fixed` names the things that are to be left alone."""

    def __init__(
        self,
        robot: Robot,
        tasks: Tasks,
        settings: Settings,
        empty_width_m: float,
        author: Author,
        journal: Journal,
        stopping: Callable[[], bool] = lambda: False,
        on_status: Callable[[str], None] = lambda text: None,
    ) -> None:
        assert robot.stock
        self.stock, self.author, self.settings, self.journal = robot.stock, author, settings.skills, journal
        self._stage = Stage(robot, tasks, settings, empty_width_m, self._look_anew, stopping, on_status)
        self._robot, self._laps = robot, Laps(robot.clock_lead_s)
        self.fixed = self._stage.fixed
        shown = names_in(tasks.values())
        self._described = [words for words in self.settings.leave_alone if words not in shown]
        self._unfound = list(self._described)
        self.fixed.update(self.settings.leave_alone)
        self._last: Observation | None = None

    def forget(self) -> None:
        """After a wait, in which a person may have changed anything."""
        self._last = None
        self._laps.lap_s()

    def look(self) -> tuple[Observation, Inventory]:
        """From home. The last view serves again while it is fresh. Raises NeedsPerson or BadInput."""
        stage, last, self._last = self._stage, self._last, None
        scene = look_from_home(self._robot, stage.settings.play, stage.stopping, stage.on_status, last)
        self._last = scene
        # Asked of every view, since a thing that no demo names may lose its name to another.
        found = {words: self.stock.ground(words, scene) for words in self._described if scene is not last}
        self.fixed.update(filter(None, found.values()))
        self._unfound = [words for words in self._unfound if not found.get(words)]
        seen = self.stock.take(scene)
        if self._unfound:
            raise BadInput(
                f"skills.leave_alone: nothing in view is {self._unfound[0]!r}, so it cannot be spared; "
                f"remove that entry, or name one of {', '.join(seen.items)}"
            )
        return scene, seen

    def attempt(self, goal: Goal, library: Library, failures: Sequence[Failure]) -> Outcome | None:
        """None if the goal is not in view, or the author has no more ideas. Otherwise it is on disk."""
        scene, seen = self.look()
        self._stage.on_status(f"writing a program for {goal.fact}")
        if not goal.is_in_view(seen) or not (
            draft := self.author.write(goal, scene, seen, library, failures)
        ):
            return None
        used, program, fault = _resolved(draft, goal, seen, library)
        name, words = used[-1].name if used else "unreadable", goal.words(seen)
        task = re.sub(r"\W+", "_", words.removeprefix("the ").replace(" the ", " "))
        attempt_id, number = uuid.uuid4().hex, len(self.journal.attempts()) + 1
        robot, api = self._robot, Api(self._stage, (scene, seen), task, SKILL + name)

        def record(verdict: Verdict, end_stamp_s: float) -> Attempt:
            attempt = Attempt(
                attempt_id, number, task, task, SKILL + name, verdict.result, verdict.reason,
                scene.stamp_s, end_stamp_s, *self._laps.lap_s(),
            ).judged(verdict, BUILT_IN)  # fmt: skip
            robot.announcer.verdict(attempt)
            robot.recorder.finish(attempt)
            return attempt

        robot.recorder.begin(attempt_id, number, task, Brief(f"Put {words}.", (goal.fact,), program))
        robot.announcer.snapshot(scene)
        self._last = None
        with recorded_if_aborted(robot.arm, scene, lambda: api.has_moved, record):
            fault = fault or self._run(program, api)
            after, now = self._look_anew() if api.has_moved else (scene, seen)
            self._last = after
            robot.announcer.snapshot(after)
            if goal.thing not in now.items and api.overhead:
                now = self.stock.take(api.overhead)
            if found := diagnose(goal, seen, now, fault, api.released.get(goal.thing)):
                found = self.author.diagnose(goal, program, found, scene, after)
            end_stamp_s = robot.arm.state().stamp_s
        attempt = record(_verdict(goal, found), end_stamp_s)
        tried = Tried(
            kind=goal.kind(seen), situation=goal.situation(seen), skill=name,
            choices=dict(draft.choices), cause=found.cause if found else None,
        )  # fmt: skip
        if attempt.result != Result.UNKNOWN:
            has_held = False if tried.cause in OF_TAKING else goal.thing in api.lifted or None
            library.note(used, tried, has_held)
        return Outcome(goal, attempt, program, Failure(tried, found.hint, program) if found else None, found)

    def _run(self, program: str, api: Api) -> Fault | None:
        try:
            run_program(program, api.functions(), self.settings)
        except Fault as fault:
            return fault
        except MotionCancelled:
            raise Interrupted from None
        return None

    def _look_anew(self) -> tuple[Observation, Inventory]:
        self._last = None
        return self.look()


def _resolved(
    draft: Draft, goal: Goal, seen: Inventory, library: Library
) -> tuple[list[Skill], str, Fault | None]:
    try:
        used = library.resolve(draft, goal, goal.kind(seen))
    except Fault as fault:
        return [], draft.code, fault
    call = f"{used[-1].name}({goal.thing!r}, {goal.place!r})"
    return used, "\n\n".join([*(one.code for one in used), call]), None


def _verdict(goal: Goal, found: Diagnosis | None) -> Verdict:
    if found is None:
        return Verdict(Result.SUCCESS, f"{goal.fact} holds now")
    return Verdict(Result.UNKNOWN if found.cause == "unseen" else Result.FAILURE, found.hint)

"""What takes the play loop's place under `skills`: play at goals of its own, or errands as they are asked."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from play_core.demos.task import Tasks
from play_core.errors import BadInput, CameraFault, Interrupted, PlayError
from play_core.play.attempt import Attempt
from play_core.play.robot import Robot
from play_core.store.session import Session
from play_core.vlm.model import Model
from play_learn.skills.agent import Agent
from play_learn.skills.author import Author
from play_learn.skills.library import Library
from play_learn.skills.model_author import ModelAuthor
from play_learn.skills.pursuits import Errand, Play
from play_learn.skills.search import SearchAuthor
from play_nodes.job import Job

ERRAND = "errand"
"""The event of one that has ended. Its detail is its result, as JSON."""
_POLL_S = 0.2


@dataclass(frozen=True)
class Request:
    instruction: str
    is_cancelled: Callable[[], bool] = lambda: False
    on_attempt: Callable[[Attempt], None] = lambda attempt: None
    on_end: Callable[[dict[str, Any]], None] = lambda result: None


class SkillsPlayer:
    """An errand learns from its own attempts, and leaves the library as it is."""

    def __init__(
        self,
        job: Job,
        session: Session,
        tasks: Tasks,
        robot: Robot,
        stopping: Callable[[], bool],
        on_status: Callable[[str], None],
        requests: SimpleQueue[Request],
    ) -> None:
        assert job.skills
        self._job, self._session, self._stopping, self._requests = job.skills, session, stopping, requests
        self._request: Request | None = None
        self._errand: Errand | None = None
        self._library = Library.open(job.skills.library, may_be_new=True)

        def halting() -> bool:
            return stopping() or bool(self._request and self._request.is_cancelled())

        author, empty_m = _author_of(job, session, tasks, halting), job.rig.safety.empty_width_m
        self._agent = Agent(robot, tasks, job.settings, empty_m, author, session, halting, on_status)
        self._play = Play(self._agent, self._library, job.arguments.seed)
        self.is_done, self.forget = False, self._agent.forget
        if job.skills.mode == "do":
            requests.put(Request(job.skills.instruction))

    def attempt(self) -> Attempt | None:
        """None if no errand has come, or one has ended. Raises as a `Player` does."""
        if self._job.mode == "play":
            return self._play.attempt()
        if self._stopping():
            raise Interrupted
        if not self._request:
            with suppress(Empty):
                self._request = self._requests.get(timeout=_POLL_S)
            self.forget()
        return self._go_on(self._request) if self._request else None

    def _go_on(self, request: Request) -> Attempt | None:
        try:
            self._errand = self._errand or Errand(self._agent, self._library.copy(), request.instruction)
            attempt = self._errand.attempt()
        except CameraFault:
            raise
        except PlayError as error:
            is_refused = isinstance(error, BadInput) and not self._errand
            is_cancelled = request.is_cancelled() and isinstance(error, Interrupted) and not self._stopping()
            self._end(request, "it was cancelled" if is_cancelled else str(error))
            if not (is_refused or is_cancelled):
                raise
            return None
        if attempt:
            request.on_attempt(attempt)
        else:
            self._end(request, self._errand.problem)
        return attempt

    def _end(self, request: Request, problem: str) -> None:
        goals, outcomes = (self._errand.goals, self._errand.outcomes) if self._errand else ([], [])
        result = {
            "instruction": request.instruction,
            "success": not problem,
            "problem": problem,
            "goals": [goal.fact for goal in goals],
            "attempts": [
                {"number": one.attempt.number, "result": one.attempt.result, "program": one.program}
                for one in outcomes
            ],
        }
        self._request, self._errand, self.is_done = None, None, self._job.mode == "do"
        request.on_end(result)
        self._session.database.add_event(ERRAND, json.dumps(result))


def _author_of(job: Job, session: Session, tasks: Tasks, stopping: Callable[[], bool]) -> Author:
    search = SearchAuthor(tasks)
    if job.settings.skills.author == "search":
        return search

    def on_outage(why: str) -> None:
        job.alerts(session).send("vlm_fallback", f"the built-in search writes the programs for now; {why}")

    model = Model(job.settings.vlm, session.queries, stopping, on_outage)
    return ModelAuthor(tasks, model, search, lambda: session.database.count_attempts() + 1)

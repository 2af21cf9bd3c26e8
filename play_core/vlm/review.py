"""Has a model judge a session's attempts from their bags, while the arm goes on.

What awaits a verdict is known from the rows alone, so a crash loses none of it.
"""

import math
import threading
import time
from collections.abc import Callable
from typing import Self

from play_core.demos.task import Tasks
from play_core.errors import BadInput, Interrupted, VlmUnavailable
from play_core.play.attempt import BUILT_IN, Attempt, Result
from play_core.store.bag_reader import read_snapshots
from play_core.store.database import Row
from play_core.store.session import Session
from play_core.vlm.judge import ROLE, judge
from play_core.vlm.model import Model
from play_core.vlm.settings import VlmSettings

_POLL_S = 0.5
_USELESS_IN_A_ROW = 5


def open_rows(session: Session, settings: VlmSettings) -> list[Row]:
    """The unknowns that are owed another verdict under these settings. The unjudged come first."""
    rows = [row for row in session.database.rows(Result.UNKNOWN) if not row.original]
    if not (rows and settings.judge):
        return [row for row in rows if row.attempt.judge != BUILT_IN]
    replies = session.queries.replies(ROLE, settings.model_name)
    return [row for row in rows if row.attempt.is_awaited] + [
        row
        for row in rows
        if not row.attempt.is_awaited and replies.get(row.attempt.number, 0) < settings.reviews
    ]


class Reviewer:
    """A context manager, within which its thread runs. Without `settings.judge` it has no thread, and gives
    the built-in judge's verdict to what an earlier run's model left open.

    `on_useless` hears once of each run of replies that all give no verdict.
    """

    def __init__(
        self,
        session: Session,
        tasks: Tasks,
        settings: VlmSettings,
        stopping: Callable[[], bool],
        on_outage: Callable[[str], None],
        on_useless: Callable[[str], None],
        on_verdict: Callable[[Attempt], None],
    ) -> None:
        self._session, self._tasks, self._settings, self._on_verdict = session, tasks, settings, on_verdict
        self._closed, self._finishing = threading.Event(), threading.Event()
        self._stopping: Callable[[], bool] = lambda: stopping() or self._closed.is_set()
        self._model = Model(settings, session.queries, self._stopping, on_outage) if settings.judge else None
        self._due_s: dict[str, float] = {}
        self._second_opinions_s = 0.0
        self._on_useless, self._useless = on_useless, 0
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        if self._model:
            self._thread.start()
        else:
            for row in open_rows(self._session, self._settings):
                self._give(row.attempt.judged(row.attempt.built_in, BUILT_IN))
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self.finish()

    def finish(self) -> None:
        """Wait until every attempt has had its reviews, or play is stopping."""
        self._finishing.set()
        if self._model:
            self._thread.join()

    def check(self) -> None:
        """Raise what has ended the thread, if anything has."""
        if self._error:
            raise self._error

    def _run(self) -> None:
        try:
            while not self._stopping():
                is_finishing = self._finishing.is_set()
                if row := self._next(is_finishing):
                    self._review(row, is_finishing)
                elif is_finishing:
                    return
                else:
                    self._finishing.wait(_POLL_S)
        except Interrupted:
            pass
        except Exception as error:
            self._error = error

    def _next(self, is_finishing: bool) -> Row | None:
        now_s = math.inf if is_finishing else time.monotonic()
        for row in open_rows(self._session, self._settings):
            is_due = self._due_s.get(row.attempt.id, 0) < now_s
            if is_due and (row.attempt.is_awaited or self._second_opinions_s < now_s):
                return row
        return None

    def _review(self, row: Row, is_finishing: bool) -> None:
        assert self._model is not None
        attempt, folder = row.attempt, self._session.folder / row.bag
        try:
            if attempt.task not in self._tasks:
                raise BadInput(f"{attempt.task} is no longer among the tasks")
            verdict = judge(self._model, attempt.number, self._tasks[attempt.task], *read_snapshots(folder))
        except (VlmUnavailable, BadInput) as error:
            # Only for want of a reply. One that could not be used leaves the attempt unknown.
            if attempt.is_awaited:
                self._give(attempt.judged(attempt.built_in, BUILT_IN))
            is_over = is_finishing or isinstance(error, BadInput)
            if isinstance(error, VlmUnavailable):
                self._second_opinions_s = time.monotonic() + self._settings.rest_s
        else:
            self._give(attempt.judged(verdict, self._settings.model_name))
            is_over, self._useless = False, (self._useless + 1) * (verdict.result == Result.UNKNOWN)
            if self._useless == _USELESS_IN_A_ROW:
                name = self._settings.model_name
                self._on_useless(
                    f"{name} has given no verdict {self._useless} times in a row: {verdict.reason}"
                )
        self._due_s[attempt.id] = math.inf if is_over else time.monotonic() + self._settings.rest_s

    def _give(self, attempt: Attempt) -> None:
        self._session.change_verdict(attempt)
        self._on_verdict(attempt)

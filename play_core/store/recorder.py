"""Writes a session: a bag for each attempt, and then its row."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

from play_core.demos.task import Tasks, find_task
from play_core.errors import PlayError
from play_core.facts import Fact, Truth
from play_core.play.attempt import Attempt, Result
from play_core.store.bag import BagWriter
from play_core.store.database import Row
from play_core.store.session import FORMAT_VERSION, Session
from play_core.store.topics import JOINT_COMMAND, Topic

AskReferee = Callable[[Sequence[Fact]], Sequence[Truth]]


class SessionRecorder:
    """Implements `Recorder`, as a context manager that holds the session's lock.

    A simulator's `referee` is asked before and after each attempt. Its answers go into the row and
    nowhere else.
    """

    def __init__(self, session: Session, tasks: Tasks, flush_s: float, referee: AskReferee | None) -> None:
        self._session = session
        self._tasks = tasks
        self._flush_s = flush_s
        self._referee = referee
        self._lock = ExitStack()
        self._writing = threading.Lock()
        self._bag: BagWriter | None = None
        self._has_motion = False
        self._truths_before: Sequence[Truth] = ()

    def __enter__(self) -> Self:
        self._lock.enter_context(self._session.locked())
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._abandon_bag()

    def begin(self, attempt_id: str, number: int, task: str) -> None:
        self._abandon_bag()
        wanted = find_task(self._tasks, task)
        self._truths_before = self._referee([*wanted.needs, *wanted.gives]) if self._referee else ()
        with self._reporting_disk():
            self._bag = BagWriter(
                self._session.folder / "bags" / f"{number:06}_{attempt_id[:8]}", self._flush_s
            )
        self._has_motion = False

    def write(self, topic: Topic, data: bytes) -> None:
        """Add an encoded message to the open bag. Between attempts, it is dropped. Any thread may call it."""
        with self._writing:
            if self._bag:
                self._has_motion |= topic == JOINT_COMMAND
                with self._reporting_disk():
                    self._bag.write(topic, data)

    def finish(self, attempt: Attempt) -> None:
        with self._writing:
            bag, self._bag = self._bag, None
        if bag is None:
            raise PlayError(f"attempt {attempt.number} was never begun")
        with self._reporting_disk():
            bag.close(
                {
                    "robot_play_format_version": str(FORMAT_VERSION),
                    "attempt_id": attempt.id,
                    "task": attempt.task,
                    "instruction": self._tasks[attempt.task].instruction,
                    "result": attempt.result.value,
                }
            )
        path = bag.folder.relative_to(self._session.folder).as_posix()
        self._session.database.add_attempt(Row(attempt, path, self._true_success(attempt)))

    def note(self, kind: str, detail: str) -> None:
        self._abandon_bag()
        self._session.database.add_event(kind, detail)

    def _true_success(self, attempt: Attempt) -> bool | None:
        """The task could start, was not done already, and is done now. None if the referee cannot say."""
        if self._referee is None or None in self._truths_before:
            return None
        if attempt.result == Result.ABORTED:
            return False
        task = self._tasks[attempt.task]
        needs, gives = self._truths_before[: len(task.needs)], self._truths_before[len(task.needs) :]
        return all(needs) and not all(gives) and all(self._referee(task.gives))

    def _abandon_bag(self) -> None:
        """End a bag that will get no row. It is kept if the arm moved."""
        with self._writing:
            bag, self._bag = self._bag, None
        with self._reporting_disk():
            if bag and self._has_motion:
                bag.close({"robot_play_format_version": str(FORMAT_VERSION), "result": Result.ABORTED.value})
            elif bag:
                bag.discard()

    @contextmanager
    def _reporting_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PlayError(f"{self._session.folder}: cannot write a bag: {error.strerror}") from None

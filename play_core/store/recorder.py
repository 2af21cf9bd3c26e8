"""Writes a session: a bag for each attempt, and then its row."""

import json
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Self

from play_core.demos.task import Task, Tasks, find_task
from play_core.errors import PlayError
from play_core.facts import Fact, Truth, facts_in
from play_core.fingers import Pairs
from play_core.play.attempt import Attempt, Result
from play_core.play.robot import Brief
from play_core.store.bag import BagWriter
from play_core.store.database import Row
from play_core.store.repair import repair
from play_core.store.session import FORMAT_VERSION, Session
from play_core.store.topics import JOINT_COMMAND, Topic

AskReferee = Callable[[Sequence[Fact]], Sequence[Truth]]


class SessionRecorder:
    """Implements `Recorder`, as a context manager that holds the session's lock and first repairs it.

    A simulator's `referee` is asked before and after each attempt. Its answers go into the row and
    nowhere else. `travel` is the gripper's, so that a bag tells its opening wherever it is taken.
    """

    def __init__(
        self,
        session: Session,
        tasks: Tasks,
        flush_s: float,
        referee: AskReferee | None,
        travel: Pairs | None = None,
    ) -> None:
        self._travel = {"finger_travel": json.dumps(travel)} if travel else {}
        self._session = session
        self._tasks = tasks
        self._flush_s = flush_s
        self._referee = referee
        self._lock = ExitStack()
        self._writing = threading.Lock()
        self._bag: BagWriter | None = None
        self._has_motion = False
        self._facts = sorted(facts_in(tasks.values()))
        self._task: Task | None = None
        self._before: dict[Fact, Truth] = {}

    def __enter__(self) -> Self:
        with ExitStack() as lock, self._reporting_disk():
            lock.enter_context(self._session.locked())
            repair(self._session)
            self._lock = lock.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._abandon_bag()

    def begin(self, attempt_id: str, number: int, task: str, brief: Brief | None = None) -> None:
        self._abandon_bag()
        wanted = self._task = (
            Task(task, brief.instruction, (), brief.gives, {}) if brief else find_task(self._tasks, task)
        )
        facts = list(dict.fromkeys([*self._facts, *wanted.gives]))
        self._before = dict(zip(facts, self._referee(facts), strict=True)) if self._referee else {}
        folder = self._session.bag_of(number, attempt_id)
        labels = {
            "robot_play_format_version": str(FORMAT_VERSION),
            "attempt_id": attempt_id,
            "task": task,
            "instruction": wanted.instruction,
            "needs": json.dumps(wanted.needs, ensure_ascii=False),
            "gives": json.dumps(wanted.gives, ensure_ascii=False),
        } | ({"program": brief.program} if brief else {})
        with self._writing, self._reporting_disk():
            self._bag = BagWriter(folder, labels | self._travel, self._flush_s)
            self._has_motion = False

    def note_motion(self, demo: str) -> None:
        with self._writing, self._reporting_disk():
            if self._bag:
                self._bag.add_labels({"demo": demo})

    def write(self, topic: Topic, data: bytes) -> None:
        """Add an encoded message to the open bag. Between attempts, it is dropped. Any thread may call it."""
        with self._writing:
            if self._bag:
                with self._reporting_disk():
                    self._bag.write(topic, data)
                    if topic == JOINT_COMMAND and not self._has_motion:
                        self._has_motion = True
                        self._bag.flush()

    def finish(self, attempt: Attempt) -> None:
        if self._bag is None:
            raise PlayError(f"attempt {attempt.number} was never begun")
        truth = self._true_success(attempt)
        facts = None if truth is None else tuple(fact for fact, holds in self._before.items() if holds)
        with self._writing:
            bag, self._bag = self._bag, None
        with self._reporting_disk():
            bag.close(attempt.result)
        self._session.database.add_attempt(
            Row(attempt, bag.folder.relative_to(self._session.folder).as_posix(), truth, facts)
        )

    def note(self, kind: str, detail: str) -> None:
        self._abandon_bag(may_have_moved=self._has_motion)
        self._session.database.add_event(kind, detail)

    def _true_success(self, attempt: Attempt) -> bool | None:
        """The task could start, was not done already, and is done now. None if the referee cannot say."""
        task = self._task
        assert task
        needs, gives = ([self._before.get(fact) for fact in facts] for facts in (task.needs, task.gives))
        if self._referee is None or None in needs + gives:
            return None
        if attempt.result == Result.ABORTED:
            return False
        return all(needs) and not all(gives) and all(self._referee(task.gives))

    def _abandon_bag(self, *, may_have_moved: bool = True) -> None:
        """End a bag that `finish` never will, as if it had been left by a crash."""
        with self._writing:
            bag, self._bag = self._bag, None
        if bag:
            with suppress(OSError):
                bag.abandon()
            with self._reporting_disk():
                if may_have_moved:
                    repair(self._session)
                else:
                    shutil.rmtree(bag.folder)

    @contextmanager
    def _reporting_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PlayError(
                f"{self._session.folder}: cannot write a bag: {error.strerror}; make room, and resume"
            ) from None

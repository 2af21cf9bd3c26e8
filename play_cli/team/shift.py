"""One worker's part in play: a simulator of its own, which makes an attempt whenever it is asked."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from play_cli.in_process import joined_robot
from play_core.demos.task import read_tasks, with_promoted
from play_core.errors import NeedsPerson
from play_core.play.attempt import Attempt
from play_core.play.casting import Casting
from play_core.play.loop import Player
from play_core.store.database import Row
from play_core.store.session import Session
from play_nodes.job import Job
from play_nodes.outsiders import with_outsiders
from play_rigs.saved_state import STATE_FILE


@dataclass(frozen=True)
class Order:
    """Paths are the worker's.

    Attributes:
        job: With this worker's own seed.
        scratch: A folder that is its alone, and that need not last.
        scene: The simulator's state after this worker's last delivery, for one that has to start anew.
        history: Every worker's attempts, so that all share one bandit.
    """

    job: Job
    promoted: Path
    policies: Path
    scratch: Path
    policy: str | None
    scene: bytes | None
    history: Sequence[Attempt]


@dataclass(frozen=True)
class Delivery:
    """An attempt, or else the `chore` that a person would have to do.

    Attributes:
        revised: Earlier attempts that the built-in judge has looked at again.
        stuck: Messages for alerts.
    """

    row: Row | None
    bag: dict[str, bytes]
    scene: bytes
    events: list[tuple[str, str]]
    revised: list[Attempt]
    stuck: list[str]
    chore: str


class _Shift:
    """Is the `Journal` of its own player."""

    def __init__(self, order: Order) -> None:
        job, self._order, self._stack = order.job, order, ExitStack()
        self._revised, self._stuck = list[Attempt](), list[str]()
        shutil.rmtree(order.scratch, ignore_errors=True)
        session = self._session = Session(order.scratch)
        session.begin_run({})
        if order.scene:
            (session.folder / STATE_FILE).write_bytes(order.scene)
        tasks = with_promoted(read_tasks(job.tasks_folder), order.promoted)
        robot = joined_robot(job, session, tasks, order.policies, lambda: False, self._stack)
        robot = with_outsiders(robot, job, tasks, self._stuck.append)
        self._player = Player(
            robot, tasks, job.settings, self, job.arguments.seed, lambda: False,
            lambda status: None, self._stuck.append, Casting(lambda: self._order.policy),
        )  # fmt: skip

    def attempts(self) -> list[Attempt]:
        revised = {attempt.id: attempt for attempt in self._revised}
        return [revised.get(attempt.id, attempt) for attempt in self._order.history]

    def change_verdict(self, attempt: Attempt) -> None:
        self._revised.append(attempt)

    def work(self, order: Order) -> Delivery:
        self._order, session, row, bag, chore = order, self._session, None, {}, ""
        self._revised.clear()
        self._stuck.clear()
        try:
            self._player.attempt()
            row = session.database.rows()[-1]
            bag = {file.name: file.read_bytes() for file in (session.folder / row.bag).iterdir()}
            shutil.rmtree(session.folder / row.bag)
        except NeedsPerson as error:
            chore = str(error)
        scene = (session.folder / STATE_FILE).read_bytes()
        return Delivery(row, bag, scene, session.database.take_events(), self._revised, self._stuck, chore)


_shifts: list[_Shift] = []


def work(order: Order) -> Delivery:
    if not _shifts:
        _shifts.append(_Shift(order))
    return _shifts[0].work(order)

"""A team of workers, each of one thread, that keep their state from call to call and may die."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

import psutil

from play_core.errors import Interrupted, PlayError
from play_rigs.workers import core_count, worker_pool

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MOST_LOSSES = 5
"""Of one worker in a row, with nothing finished in between."""
_POLL_S = 0.2


class WorkerLost(PlayError):
    """A worker has died, or has not answered in time."""


class Worker(Protocol):
    def submit(self, work: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
        """Call a module's function there. If the worker dies, the future raises BrokenExecutor."""
        ...

    def mirror(self, path: Path) -> Path:
        """Where the worker has that file or folder as it is now, by the time of the next call."""
        ...

    def kill(self) -> None: ...


class _LocalWorker:
    def __init__(self) -> None:
        self._stack = ExitStack()
        self._pool = self._stack.enter_context(worker_pool(1))
        self._process: list[psutil.Process] = []
        self.submit(os.getpid).add_done_callback(self._note)

    def submit(self, work: Callable[..., Answer], *arguments: Any) -> Future[Answer]:
        return self._pool.submit(work, *arguments)

    def _note(self, pid: Future[int]) -> None:
        with suppress(BrokenExecutor, CancelledError, psutil.Error):
            self._process.append(psutil.Process(pid.result()))

    def mirror(self, path: Path) -> Path:
        return path

    def kill(self) -> None:
        """By a signal too, since one that hangs does not notice that the pool has let go of it."""
        for process in self._process:
            with suppress(psutil.Error):
                process.kill()
        with suppress(WorkerLost), self._stack:
            raise WorkerLost


class Team:
    """Workers are known by number, and start when they are first needed."""

    def __init__(
        self, size: int, hire: Callable[[], Worker], deadline_s: float, stopping: Callable[[], bool]
    ) -> None:
        self.size, self._hire, self._deadline_s, self._stopping = size, hire, deadline_s, stopping
        self._workers: dict[int, Worker] = {}
        self._losses = [0] * size
        self.busy: dict[int, tuple[Future[Any], float]] = {}

    def give(self, number: int, call: Callable[[Worker], Future[Any]]) -> None:
        if number not in self._workers:
            self._workers[number] = self._hire()
        try:
            future = call(self._workers[number])
        except BrokenExecutor as error:
            (future := Future()).set_exception(error)
        self.busy[number] = future, time.monotonic() + self._deadline_s

    def take(self) -> tuple[int, Any]:
        """The next worker to finish, and its answer or a WorkerLost. Any other error of its is raised."""
        while True:
            wait([future for future, _ in self.busy.values()], _POLL_S, FIRST_COMPLETED)
            for number, (future, deadline_s) in self.busy.items():
                if future.done() or time.monotonic() > deadline_s:
                    del self.busy[number]
                    return number, self._answer(number, future)
            if self._stopping():
                raise Interrupted

    def spread(
        self, call: Callable[[Worker, Item], Future[Answer]], items: Sequence[Item]
    ) -> Iterator[Answer]:
        """An answer for each item, as they come. What a lost worker had is given out again."""
        left, given = deque(items), dict[int, Item]()
        while left or self.busy:
            for number in range(self.size):
                if left and number not in self.busy:
                    item = given[number] = left.popleft()
                    self.give(number, lambda worker, item=item: call(worker, item))  # type: ignore[misc]
            number, answer = self.take()
            if isinstance(answer, WorkerLost):
                left.appendleft(given[number])
            else:
                yield answer

    def disband(self) -> None:
        while self._workers:
            self._workers.popitem()[1].kill()

    def _answer(self, number: int, future: Future[Any]) -> Any:
        if future.done() and not isinstance(future.exception(), BrokenExecutor):
            self._losses[number] = 0
            return future.result()
        how = "has died" if future.done() else f"has not answered in {self._deadline_s:g} s"
        self._workers.pop(number).kill()
        self._losses[number] += 1
        if self._losses[number] >= MOST_LOSSES:
            raise PlayError(
                f"worker {number + 1} {how}, {MOST_LOSSES} times in a row; is there memory for it?"
            )
        return WorkerLost(f"worker {number + 1} {how}")


@contextmanager
def team_of(
    size: int | None, address: str | None, deadline_s: float, stopping: Callable[[], bool]
) -> Iterator[Team]:
    """By default there is a worker for each core. Without an `address`, Ray plays no part."""
    with ExitStack() as stack:
        hire: Callable[[], Worker] = _LocalWorker
        if address:
            from play_cli.team.cluster import RayWorker, connected

            hire, size = RayWorker, stack.enter_context(connected(address, size))
        team = Team(size or core_count(), hire, deadline_s, stopping)
        stack.callback(team.disband)
        yield team

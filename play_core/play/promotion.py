"""Makes demos of some successes. docs/unattended.md says which, and why that cannot drift."""

import shutil
from collections.abc import Callable

from play_core.demos.demo import write_demo
from play_core.demos.task import Task, Tasks
from play_core.errors import BadInput
from play_core.play.attempt import Attempt, Result
from play_core.settings import PlaySettings
from play_core.store.bag_reader import read_motion, read_snapshots
from play_core.store.database import Row
from play_core.store.session import Session
from play_core.teaching.tidying import UnusableRecording, tidied


class Promoter:
    """`width_at` gives the gripper's opening for a finger joint's position."""

    def __init__(
        self,
        session: Session,
        tasks: Tasks,
        settings: PlaySettings,
        width_at: Callable[[float], float],
        empty_width_m: float,
    ) -> None:
        self._session, self._tasks, self._settings = session, tasks, settings
        self._width_at, self._empty_width_m = width_at, empty_width_m
        self._next = session.database.count_attempts() + 1

    def consider(self, rows: list[Row]) -> None:
        """Each new attempt once, in order, as soon as it has its verdict."""
        for row in rows[self._next - 1 :]:
            if row.attempt.is_awaited:
                return
            self._next += 1
            if (task := self._tasks.get(row.attempt.task)) and would_help(row.attempt, task, self._settings):
                self._promote(row, task)

    def _promote(self, row: Row, task: Task) -> None:
        session, bag = self._session, self._session.folder / row.bag
        folder = session.promoted / task.name / f"attempt_{row.attempt.number}"
        # The other nodes list this folder at any time, and pass over hidden entries.
        staging = folder.with_name(f".{folder.name}")
        try:
            first, final = read_snapshots(bag)
            motion = read_motion(bag, self._width_at)
            trajectory = tidied(motion, motion.base_from_tcp[0], self._empty_width_m)
            write_demo(staging, first, trajectory, final)
            staging.rename(folder)
        except (BadInput, UnusableRecording, OSError):
            shutil.rmtree(staging, ignore_errors=True)
            return
        session.database.add_event("promotion", f"{task.name}/{folder.name}, from {row.attempt.demo}")


def would_help(attempt: Attempt, task: Task, settings: PlaySettings) -> bool:
    is_verified = attempt.result == attempt.built_in_result == Result.SUCCESS and not attempt.mishaps
    is_wanted = (
        attempt.confidence < settings.promote_below
        or len(task.demos) + len(task.promoted) < settings.top_demos
    )
    # Only what came from a person's demo, so that errors cannot add up over generations.
    source = task.demos.get(attempt.demo)
    # What its keyframes say would be lost.
    is_faithful = source is not None and not source.keyframes
    return is_verified and is_wanted and is_faithful and len(task.promoted) < settings.most_promoted

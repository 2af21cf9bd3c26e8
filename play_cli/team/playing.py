"""`play --workers`: hands out attempts, and is the only one to write the session."""

import shutil
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from play_cli.team.shift import Delivery, Order, work
from play_cli.team.workers import Team, Worker, WorkerLost, team_of
from play_core.errors import NoFeasibleDemo, PlayError
from play_core.files import write_atomically
from play_core.store.bag import rename_file
from play_core.store.repair import repair
from play_core.store.session import Session
from play_nodes.job import Job
from play_nodes.stopping import StopRequest
from play_nodes.upkeep import Upkeep, kept_up
from play_rigs.saved_state import STATE_FILE

# A prime, so that no worker has the seed of a session with a neighbouring one.
_SEED_STEP = 1_000_003


def play_on_workers(
    job: Job, session: Session, stopping: StopRequest, size: int | None, address: str | None
) -> None:
    deadlines, scratch = job.settings.deadlines, session.folder.absolute() / ".scratch"
    try:
        with (
            session.locked(),
            team_of(size, address, deadlines.start_s + deadlines.motion_s, stopping) as team,
        ):
            repair(session)
            stopping.defer()
            with kept_up(job, session, job.tasks(session), stopping) as upkeep:
                _Foreman(job, session, team, upkeep, scratch).play()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


class _Foreman:
    """An attempt counts once it is on disk here. A lost worker goes back to the scene after its last one."""

    def __init__(self, job: Job, session: Session, team: Team, upkeep: Upkeep, scratch: Path) -> None:
        self._job, self._session, self._team, self._upkeep, self._scratch = (
            job,
            session,
            team,
            upkeep,
            scratch,
        )
        self._chores: dict[int, str] = {}

    def play(self) -> None:
        team, upkeep, is_paused = self._team, self._upkeep, self._session.pause_file.exists
        upkeep.shown.status(f"playing on {team.size} workers")
        while (left := upkeep.attempts_left()) or team.busy:
            for number in range(team.size):
                if len(team.busy) < left and not (
                    number in team.busy or number in self._chores or is_paused()
                ):
                    team.give(number, partial(self._order, number))
            if team.busy:
                self._receive(*team.take())
            elif len(self._chores) == team.size:
                raise NoFeasibleDemo(self._chores[0])
            else:
                upkeep.wait_while(is_paused)

    def _order(self, number: int, worker: Worker) -> Future[Delivery]:
        job, session, scene = self._job, self._session, self._scene_file(number)
        arguments = job.arguments.model_copy(update={"seed": job.arguments.seed + number * _SEED_STEP})
        order = Order(
            job.model_copy(update={"arguments": arguments, "tasks_folder": worker.mirror(job.tasks_folder)}),
            worker.mirror(session.promoted.absolute()),
            worker.mirror(session.policies.absolute()),
            worker.mirror(self._scratch / f"worker_{number + 1}"),
            job.casting(session).policy(),
            scene.read_bytes() if scene.exists() else None,
            session.attempts(),
        )
        return worker.submit(work, order)

    def _receive(self, number: int, delivery: Delivery | WorkerLost) -> None:
        session, upkeep = self._session, self._upkeep
        if isinstance(delivery, WorkerLost):
            upkeep.alerts.send("restart", f"{delivery}, and starts again")
            return
        for attempt in delivery.revised:
            session.change_verdict(attempt)
        for event in delivery.events:
            session.database.add_event(*event)
        for message in delivery.stuck:
            upkeep.alerts.send("stuck", f"worker {number + 1}: {message}")
        if delivery.row is None:
            self._chores[number] = f"worker {number + 1}: {delivery.chore}"
            session.database.add_event("intervention", self._chores[number])
            upkeep.shown.say(self._chores[number])
            return
        attempt = replace(delivery.row.attempt, number=session.database.count_attempts() + 1)
        bag = session.bag_of(attempt.number, attempt.id)
        try:
            # A whole bag that a crash leaves without a row gets one when play resumes.
            (draft := self._scratch / bag.name).mkdir(parents=True)
            for name, content in delivery.bag.items():
                write_atomically(draft / name, content)
            rename_file(draft)
            for folder in (bag.parent, self._scene_file(number).parent):
                folder.mkdir(exist_ok=True)
            draft.rename(bag)
            write_atomically(self._scene_file(number), delivery.scene)
        except OSError as error:
            raise PlayError(
                f"{session.folder}: cannot write a bag: {error.strerror}; make room, and resume"
            ) from None
        session.database.add_attempt(
            replace(delivery.row, attempt=attempt, bag=bag.relative_to(session.folder).as_posix())
        )
        upkeep.shown.attempt(attempt)

    def _scene_file(self, number: int) -> Path:
        """The first worker's is that of play without workers, so that a session can go on either way."""
        folder = self._session.folder
        return folder / "simulators" / f"{number + 1}.json" if number else folder / STATE_FILE

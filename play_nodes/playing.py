"""Runs the play loop, and all that keeps it going. The coordinator and `play --in-process` share this."""

import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

import numpy as np

from play_core.checks.mounts import Mounts
from play_core.demos.task import Tasks
from play_core.errors import CameraFault, Halted, NeedsPerson, NodeLost
from play_core.play.lookout import Lookout
from play_core.play.loop import Player
from play_core.play.robot import Robot
from play_core.store.session import Session
from play_nodes.dry_run import show_plans
from play_nodes.job import Job, user_of
from play_nodes.outsiders import with_outsiders
from play_nodes.skills import Request, SkillsPlayer
from play_nodes.terminal import command_name
from play_nodes.upkeep import Upkeep, kept_up
from play_rigs.hardware.latch import Latch
from play_rigs.robot import load_robot

_HOME_RAD = 0.01


def play_job(
    job: Job,
    session: Session,
    tasks: Tasks,
    robot: Robot,
    stopping: Callable[[], bool],
    on_status: Callable[[str], None] = lambda text: None,
    requests: SimpleQueue[Request] | None = None,
) -> None:
    """Play to the job's end, and print the closing table however it ends."""
    if job.dry_run:
        show_plans(job, session, tasks, robot)
        return
    with kept_up(job, session, tasks, stopping) as upkeep:
        _Run(job, session, tasks, robot, stopping, upkeep, on_status, requests or SimpleQueue()).play()


class _Run:
    def __init__(
        self,
        job: Job,
        session: Session,
        tasks: Tasks,
        robot: Robot,
        stopping: Callable[[], bool],
        upkeep: Upkeep,
        on_status: Callable[[str], None],
        requests: SimpleQueue[Request],
    ) -> None:
        self._job, self._session, self._tasks = job, session, tasks
        self._stopping, self._upkeep, self._on_status = stopping, upkeep, on_status
        self._shown, self._alerts = upkeep.shown, upkeep.alerts
        self._model, settings = load_robot(job.rig.robot), job.settings
        self._latch = job.real_rig and Latch(job.real_rig.arm_name, user_of(session))
        # Whoever has just started play needs no telling that the arm awaits them.
        self._is_halt_known = not upkeep.played_s
        moving, tell = settings.perception.moving_cameras, partial(self._alerts.send, "camera")

        def is_home() -> bool:
            return bool(np.abs(robot.arm.state().positions_rad - self._model.home_rad).max() < _HOME_RAD)

        mounts = Mounts(session.folder / "cameras", moving, settings.play.most_camera_shift_m, tell)
        self._lookout = Lookout(robot.cameras, mounts, settings.play, moving, is_home, stopping, tell)
        watched = replace(robot, cameras=self._lookout)
        self._robot = with_outsiders(watched, job, tasks, partial(self._alerts.send, "vla"))
        self._skills = job.skills and SkillsPlayer(
            job, session, tasks, self._robot, stopping, self._status, requests
        )

    def play(self) -> None:
        player = None
        while self._upkeep.attempts_left() and not (self._skills and self._skills.is_done):
            # A person may have changed anything meanwhile, and the wait is no part of any attempt.
            if self._await_resume() or self._await_enable():
                player = None
                continue
            player = player or self._player()
            try:
                player = player if self._attempt(player) else None
            except (Halted, NeedsPerson) as error:
                self._hand_over(error)
                player = None
        self._on_status("waiting for the last verdicts")

    def _attempt(self, player: Player | SkillsPlayer) -> bool:
        """False if it has had to wait for the cameras, with no bag open."""
        try:
            if attempt := player.attempt():
                self._shown.attempt(attempt)
        except CameraFault as fault:
            self._robot.recorder.note("wait", str(fault))
            self._status("waiting for the cameras")
            self._lookout.await_view(self._upkeep.is_late)
            return False
        return True

    def _player(self) -> Player | SkillsPlayer:
        if self._skills:
            self._skills.forget()
            return self._skills
        return Player(
            self._robot, self._tasks, self._job.settings, self._session, self._job.arguments.seed,
            self._stopping, self._status, partial(self._alerts.send, "stuck"),
            self._job.casting(self._session),
        )  # fmt: skip

    def _hand_over(self, error: Halted | NeedsPerson) -> None:
        """A real arm is halted before anyone is called to it, and play waits. Otherwise the error goes on."""
        if self._latch and isinstance(error, NeedsPerson):
            self._latch.halt("play needed a person")
        with suppress(NodeLost):
            self._robot.recorder.note("intervention", str(error))
        if not self._latch or (isinstance(error, NeedsPerson) and error.needs_restart):
            raise error
        self._alerts.send("halt", str(error))
        self._is_halt_known = True

    def _await_resume(self) -> bool:
        """Whether there was a pause."""
        if not self._session.pause_file.exists():
            return False
        self._shown.say("Paused.")
        self._status("paused")
        self._upkeep.wait_while(self._session.pause_file.exists)
        return True

    def _await_enable(self) -> bool:
        """Whether the arm was not enabled."""
        latch, rig = self._latch, self._job.real_rig
        if not (latch and rig and (reason := latch.take())):
            self._is_halt_known = False
            return False
        if not self._is_halt_known:
            self._hand_over(Halted(f"the arm is halted: {reason}"))
        command = f"{command_name()} enable --rig {shlex.quote(self._job.arguments.rig)}"
        self._shown.say(f"The arm may not move: {reason}. When its workspace is clear, run:\n  {command}")
        self._status("waiting for a person to enable the arm")
        deadline_s = time.monotonic() + rig.supervision.await_enable_s
        self._upkeep.wait_while(lambda: bool(latch.take()) and time.monotonic() < deadline_s)
        if (reason := latch.take()) and not self._upkeep.is_late():
            raise Halted(f"nobody enabled the arm in {rig.supervision.await_enable_s:g} s; {reason}")
        return True

    def _status(self, text: str) -> None:
        self._shown.status(text)
        self._on_status(text)

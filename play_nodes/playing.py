"""Runs the play loop before a user's eyes. The coordinator and `play --in-process` share this."""

import math
import shlex
import time
from collections.abc import Callable

from PIL import Image

from play_core.demos.task import Tasks
from play_core.drawing import draw_path
from play_core.errors import Halted, Interrupted, NoFeasibleDemo
from play_core.play.dry_run import plan_each
from play_core.play.loop import Player
from play_core.play.robot import Robot
from play_core.store.report import summarise
from play_core.store.session import Session
from play_nodes.job import Job, user_of
from play_nodes.terminal import Meter, command_name, meter, print_next_steps, print_summary
from play_rigs.hardware.latch import Latch

_POLL_S = 0.1


def play_job(
    job: Job,
    session: Session,
    tasks: Tasks,
    robot: Robot,
    stopping: Callable[[], bool],
    on_status: Callable[[str], None] | None = None,
) -> None:
    """Play to the job's end, and print the closing table however it ends."""
    if job.dry_run:
        _show_plans(job, session, tasks, robot)
        return
    arguments = job.arguments
    end_s = time.monotonic() + (arguments.hours or math.inf) * 3600
    try:
        with meter(arguments.attempts, len(session.database.rows())) as shown:

            def status(text: str) -> None:
                shown.status(text)
                if on_status:
                    on_status(text)

            while True:
                history = [row.attempt for row in session.database.rows()]
                if len(history) >= (arguments.attempts or math.inf) or time.monotonic() >= end_s:
                    break
                _await_enable(job, session, shown, stopping, status, end_s)
                if (hours := (end_s - time.monotonic()) / 3600) <= 0:
                    break
                player = Player(robot, tasks, job.settings.play, history, arguments.seed, stopping, status)
                try:
                    for attempt in player.play(arguments.attempts, hours):
                        shown.attempt(attempt)
                except Halted as error:
                    robot.recorder.note("intervention", str(error))
    finally:
        summary = summarise(session)
        print_summary(summary)
    print_next_steps(command_name(), str(session.folder), summary["attempts"])


def _await_enable(
    job: Job,
    session: Session,
    shown: Meter,
    stopping: Callable[[], bool],
    status: Callable[[str], None],
    end_s: float,
) -> None:
    if not (rig := job.real_rig):
        return
    latch = Latch(rig.arm_name, user_of(session))
    if reason := latch.take():
        command = f"{command_name()} enable --rig {shlex.quote(job.arguments.rig)}"
        shown.say(f"The arm may not move: {reason}. When its workspace is clear, run:\n  {command}")
        status("waiting for a person to enable the arm")
    deadline_s = time.monotonic() + rig.supervision.await_enable_s
    while (reason := latch.take()) and time.monotonic() < end_s:
        if stopping():
            raise Interrupted
        if time.monotonic() > deadline_s:
            raise Halted(f"nobody enabled the arm in {rig.supervision.await_enable_s:g} s; {reason}")
        time.sleep(_POLL_S)


def _show_plans(job: Job, session: Session, tasks: Tasks, robot: Robot) -> None:
    folder, scene = session.folder / "dry_run", robot.cameras.observe()
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.png"):
        old.unlink()
    for task, outcome in plan_each(robot, tasks, scene, job.settings.play.top_demos):
        if isinstance(outcome, list):
            print("\n  ".join([f"{task}:", *outcome]), flush=True)
        else:
            picture = folder / f"{task}.png"
            Image.fromarray(draw_path(scene, outcome.chunk.base_from_tcp, outcome.waypoints)).save(picture)
            print(f"{task}:\n  would move, from {outcome.demo}, as {picture} shows", flush=True)
    if not any(folder.glob("*.png")):
        raise NoFeasibleDemo("no task can be tried in this scene")
    print("This was a dry run: nothing has moved.", flush=True)

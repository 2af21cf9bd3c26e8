"""Runs the play loop before a user's eyes. The coordinator and `play --in-process` share this."""

import os
from collections.abc import Callable
from pathlib import Path

from play_core.demos.task import Tasks
from play_core.play.loop import Player
from play_core.play.robot import Robot
from play_core.store.report import summarise
from play_core.store.session import Session
from play_nodes.job import Job
from play_nodes.terminal import meter, print_next_steps, print_summary


def play_job(
    job: Job,
    session: Session,
    tasks: Tasks,
    robot: Robot,
    stopping: Callable[[], bool],
    on_status: Callable[[str], None] | None = None,
) -> None:
    """Play to the job's end, and print the closing table however it ends."""
    history, arguments = [row.attempt for row in session.database.rows()], job.arguments
    try:
        with meter(arguments.attempts, len(history)) as shown:

            def status(text: str) -> None:
                shown.status(text)
                if on_status:
                    on_status(text)

            player = Player(robot, tasks, job.settings.play, history, arguments.seed, stopping, status)
            for attempt in player.play(arguments.attempts, arguments.hours):
                shown.attempt(attempt)
    finally:
        summary = summarise(session)
        print_summary(summary)
    print_next_steps(command_name(), str(session.folder), summary["attempts"])


def command_name() -> str:
    """How this user starts the program."""
    project = os.environ.get("ROBOT_PLAY_PROJECT")
    if project is None:
        return "robot-play"
    return "./run" if Path(project) == Path.cwd() else str(Path(project, "run"))

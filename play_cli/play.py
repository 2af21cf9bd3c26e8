"""`play`: practises tasks, through the node graph or in this process."""

import argparse
import json

from play_cli.prepare import begin_run, make_job
from play_cli.team import check_address, check_for_workers
from play_cli.view import start_following, viewer_command
from play_core.errors import BadInput, Interrupted, PlayError
from play_core.extras import require
from play_core.store.report import summarise
from play_core.store.session import Session
from play_core.vlm.review import open_rows
from play_nodes.graph import claim_folder, default_out
from play_nodes.job import Job
from play_nodes.stopping import StopRequest
from play_nodes.supervisor import run_graph
from play_nodes.terminal import STOPPED, print_summary, say


def run(options: argparse.Namespace) -> int:
    stopping = StopRequest()
    has_workers = options.workers or options.ray
    if not (options.in_process or has_workers):
        require("play without --in-process", "rclpy")
    check_address(options.ray)
    session = Session(options.out or default_out())
    try:
        claim = claim_folder(session.folder)
    except ValueError as error:
        raise BadInput(str(error)) from None
    with claim:
        viewer = viewer_command(session.folder, []) if options.view else []
        job = make_job(options, session)
        if has_workers:
            check_for_workers(job, options.ray)
        try:
            return _play(job, session, stopping, viewer, options)
        except (Interrupted, KeyboardInterrupt):
            say(STOPPED)
            return Interrupted.exit_code
        except Exception as error:
            if session.exists and not isinstance(error, PlayError):
                job.alerts(session).send("halt", f"play has crashed: {error!r}", is_shown=True)
            raise
        finally:
            if session.exists and stopping.is_hang_up:
                job.alerts(session).send("halt", "play has ended: its terminal was closed; use tmux or nohup")
            if options.json and session.exists:
                print(json.dumps({"session": str(session.folder), **summarise(session)}))


def _play(
    job: Job, session: Session, stopping: StopRequest, viewer: list[str], options: argparse.Namespace
) -> int:
    held = len(session.attempts()) if session.exists else 0
    is_full = not job.dry_run and job.arguments.attempts and held >= job.arguments.attempts
    if is_full and not open_rows(session, job.settings.vlm):
        print_summary(summarise(session))
        say(f"{session.folder} holds {held} attempts already. A larger --attempts, or --hours, plays on.")
        return 0
    begin_run(job, session)
    if viewer:
        start_following(viewer)
    if options.workers or options.ray:
        from play_cli.team.playing import play_on_workers

        play_on_workers(job, session, stopping, options.workers, options.ray)
        return 0
    if not options.in_process:
        return run_graph(session.folder, stopping)

    from play_cli.in_process import play_in_process

    play_in_process(job, session, stopping)
    return 0

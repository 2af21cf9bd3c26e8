"""Runs `export`."""

import argparse
import json
from dataclasses import asdict

from play_core.errors import BadInput
from play_core.exporting.export import Options, export
from play_core.play.attempt import Result
from play_core.store.selection import BagFinder, select
from play_core.store.session import Session
from play_nodes.stopping import StopRequest
from play_nodes.terminal import meter, say, say_left_out

_MOST_FPS = 250


def run(options: argparse.Namespace) -> int:
    # So that SIGTERM and a hang-up clear up as Ctrl-C does.
    StopRequest()
    if options.fps is not None and not 1 <= options.fps <= _MOST_FPS:
        raise BadInput(f"--fps: must be from 1 to {_MOST_FPS}")
    if options.snapshots and options.format != "lerobot":
        raise BadInput("--snapshots: is only for --format lerobot")
    sessions = list(map(Session, options.sessions))
    chosen = select(sessions, BagFinder(options.bags), options.task, options.failures)
    fps = options.fps or max(1, round(min(map(_recorded_hz, sessions))))
    with meter(len(chosen)) as shown:
        shown.status("exporting")
        done = export(
            chosen, options.out, Options(options.format, fps, options.size, options.snapshots), shown.count
        )
    say_left_out(done.left_out)
    if unknown := sum(len(session.database.rows(Result.UNKNOWN)) for session in sessions):
        say(f"not taken: {unknown} attempts whose verdict is unknown")
    for camera in done.cameras_left_out:
        say(f"left out: camera {camera}, which the first attempt lacks")
    if options.json:
        print(json.dumps({"out": str(options.out), "fps": fps, **asdict(done)}))
    else:
        print(
            f"{options.out}: {done.episodes} episodes, {done.failures} of them failures, "
            f"and {done.frames} frames at {fps} Hz. Frames flagged as gaps: {done.gaps}. "
            f"Attempts left out: {len(done.left_out)}."
        )
    return 0


def _recorded_hz(session: Session) -> float:
    try:
        return float(session.read()["settings"]["recording"]["frame_rate_hz"])
    except (KeyError, TypeError, ValueError):
        raise BadInput(f"{session.file}: settings.recording.frame_rate_hz: is missing; give --fps") from None

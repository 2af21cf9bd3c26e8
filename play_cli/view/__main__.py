"""Feeds a session's bags to Rerun. It runs in an environment that has few of play's packages."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from play_core.errors import PlayError
from play_core.store.session import Session
from play_core.watching.following import follow, read_growing

# Rerun reports its use to its makers, unless this is set.
os.environ["CI"] = "1"


def main() -> None:
    import rerun as rr

    from play_cli.view.session_log import SessionLog

    parser = argparse.ArgumentParser()
    parser.add_argument("session", type=Path)
    parser.add_argument("bags", type=Path, nargs="*", help="with none, it follows the session")
    parser.add_argument("--save", type=Path)
    options, parent = parser.parse_args(), os.getppid()
    session, window = Session(options.session), None
    rr.init("robot_play")
    if options.save:
        rr.save(options.save)
    else:
        # Through a pipe, so that nothing listens on the network.
        command = [sys.executable, "-m", "rerun", "--hide-welcome-screen", "--memory-limit=25%", "-"]
        window = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr)
        assert window.stdin is not None
        os.dup2(window.stdin.fileno(), sys.stdout.fileno())
        rr.stdout()

    def is_closed() -> bool:
        return window is not None and window.poll() is not None

    log = SessionLog(session)
    bags = (
        map(read_growing, options.bags)
        if options.bags
        else follow(session, lambda: is_closed() or os.getppid() != parent)
    )
    for records in bags:
        log.attempt(records)
        if is_closed():
            break
    rr.disconnect()
    if window and window.returncode:
        raise PlayError("Rerun has ended with an error, as it says above")


try:
    main()
except PlayError as error:
    print(f"robot-play: {error}", file=sys.stderr)
    sys.exit(error.exit_code)
except KeyboardInterrupt:
    sys.exit(130)

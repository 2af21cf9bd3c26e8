"""Feeds a session's bags to Rerun. It runs in an environment that has few of play's packages."""

import argparse
import os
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
    from play_cli.view.window import open_window

    parser = argparse.ArgumentParser()
    parser.add_argument("session", type=Path)
    parser.add_argument("bags", type=Path, nargs="*", help="with none, it follows the session")
    parser.add_argument("--save", type=Path)
    options, parent = parser.parse_args(), os.getppid()
    session = Session(options.session)
    rr.init("robot_play")
    if options.save:
        rr.save(options.save)
    else:
        open_window()
    log = SessionLog(session)
    bags = (
        map(read_growing, options.bags) if options.bags else follow(session, lambda: os.getppid() != parent)
    )
    for records in bags:
        log.attempt(records)
    rr.disconnect()


try:
    main()
except PlayError as error:
    print(f"robot-play: {error}", file=sys.stderr)
    sys.exit(error.exit_code)
except KeyboardInterrupt:
    sys.exit(130)

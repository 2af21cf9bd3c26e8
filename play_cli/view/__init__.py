"""Starts the Rerun viewer on a session, in a process of its own."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from play_core.errors import BadInput
from play_core.extras import require
from play_rigs.named_environment import entering, set_up

_ENVIRONMENT = "view"


def viewer_command(session: Path, arguments: Sequence[str], needs_display: bool = True) -> list[str]:
    """Rerun is large, so it is installed on first use. Raises PlayError."""
    if needs_display and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise BadInput("--view: there is no display; `report DIR --view FILE.rrd` saves what it would show")
    command = ["-P", "-m", __name__, str(session.absolute()), *arguments]
    if importlib.util.find_spec("rerun"):
        return [sys.executable, *command]
    if "ROBOT_PLAY_PROJECT" not in os.environ:
        require("--view", "rerun")
    set_up(_ENVIRONMENT)
    return [*entering(_ENVIRONMENT), "python", *command]


def start_following(command: Sequence[str]) -> None:
    """It ends by itself once this process has, and leaves its window open."""
    subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, start_new_session=True)

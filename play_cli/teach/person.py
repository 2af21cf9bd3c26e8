"""The person at the keyboard."""

import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from play_cli.keys import ENTER, ESCAPE, SPACE, Keys
from play_nodes.terminal import say

_NAMES = {ENTER: "Enter", SPACE: "Space", ESCAPE: "Esc"}


def menu(choices: Mapping[str, str]) -> str:
    return "  " + "   ".join(f"[{_NAMES.get(key, key)}] {meaning}" for key, meaning in choices.items())


class Person:
    """Questions go to stderr. Only the paths of what was made go to stdout."""

    def __init__(self, keys: Keys, countdown_s: float) -> None:
        self.keys = keys
        self._countdown_s = countdown_s
        self._viewers: list[subprocess.Popen[bytes]] = []

    def choose(self, question: str, choices: Mapping[str, str]) -> str:
        self.keys.discard()
        say(f"{question}\n{menu(choices)}")
        return self.keys.choose(choices)

    def answer(self, question: str) -> str:
        print(question, end=" " if self.keys.is_terminal else "\n", file=sys.stderr, flush=True)
        return self.keys.line()

    def count_down(self, *, any_key_stops: bool) -> bool:
        """Whether it ran to its end."""
        end_s = time.monotonic() + self._countdown_s
        for second in range(math.ceil(self._countdown_s), 0, -1):
            say(f"  {second}")
            left_s = max(end_s - (second - 1) - time.monotonic(), 0.0)
            if not any_key_stops:
                time.sleep(left_s)
            elif self.keys.poll(left_s) is not None:
                return False
        return True

    def show(self, what: str, picture: Path) -> None:
        print(f"{what}: {picture}", flush=True)
        has_display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if has_display and (opener := shutil.which("xdg-open")):
            # The window is the desktop's: it must not take our keys, our Ctrl-C or ROS's libraries.
            variables = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
            nowhere = subprocess.DEVNULL
            viewer = subprocess.Popen(
                [opener, picture.absolute()],
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                env=variables,
                start_new_session=True,
            )
            self._viewers = [*(one for one in self._viewers if one.poll() is None), viewer]

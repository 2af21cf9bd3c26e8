"""The real command, in a pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

from play_nodes.graph import stop_with_launcher

PATIENCE_S = 300


class Terminal:
    def __init__(self, keyboard, device, process):
        self.keyboard, self.device, self.process = keyboard, device, process
        self.screen, self._read_to = "", 0

    def expect(self, *patterns):
        """The number of the first of those patterns to appear after the last one that did."""
        deadline_s, wanted = (
            time.monotonic() + PATIENCE_S,
            re.compile("|".join(f"({one})" for one in patterns)),
        )
        while not (match := wanted.search(self.screen, self._read_to)):
            if select.select([self.keyboard], [], [], 0.2)[0]:
                self.screen += os.read(self.keyboard, 65536).decode(errors="replace")
            else:
                assert self.process.poll() is None, f"it ended without {patterns}:\n{self.screen}"
            assert time.monotonic() < deadline_s, f"no {patterns} in:\n{self.screen}"
        self._read_to = match.end()
        return match.lastindex - 1

    def answer(self, pattern, keys):
        self.expect(pattern)
        os.write(self.keyboard, keys.encode())

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.device)[3] & termios.ECHO)


@contextmanager
def in_terminal(*arguments):
    keyboard, device = os.openpty()
    variables = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    process = subprocess.Popen(
        [sys.executable, "-m", "play_cli", *map(str, arguments)],
        stdin=device,
        stdout=device,
        stderr=device,
        env=variables,
        preexec_fn=stop_with_launcher,  # noqa: PLW1509
    )
    try:
        yield Terminal(keyboard, device, process)
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(device)

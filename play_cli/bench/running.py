"""Runs `play` as a user does, for the benchmarks that watch it from outside."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from play_core.store.session import Session
from play_nodes.graph import STOP_GRACE_S


class Playing:
    """One launcher. What it prints goes to the file `log`."""

    def __init__(self, folder: Path, *arguments: object) -> None:
        self.session, self.log = Session(folder), folder.with_suffix(".log")
        command = [sys.executable, "-m", "play_cli", "play", f"--out={folder}", *map(str, arguments)]
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Through a pipe, the log is written even while the nodes can write no file.
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        threading.Thread(target=self._copy_output, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def count(self) -> int:
        return self.session.database.count_attempts() if self.session.exists else 0

    def processes(self) -> dict[str, psutil.Process]:
        """The launcher and its nodes, by name."""
        found = {}
        with suppress(psutil.Error):
            found["launcher"] = launcher = psutil.Process(self.process.pid)
            for child in launcher.children():
                with suppress(psutil.Error, ValueError):
                    words = child.cmdline()
                    found[words[words.index("play_nodes") + 1]] = child
        return found

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(2 * STOP_GRACE_S)
        finally:
            self.process.kill()

    def _copy_output(self) -> None:
        assert self.process.stdout is not None
        with self.process.stdout as output, self.log.open("ab", buffering=0) as file:
            file.writelines(output)


@contextmanager
def playing(folder: Path, *arguments: object) -> Iterator[Playing]:
    play = Playing(folder, *arguments)
    try:
        yield play
    finally:
        play.stop()

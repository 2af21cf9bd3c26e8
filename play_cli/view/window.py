"""Opens a Rerun window of our own, and sends it what this process logs."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from typing import IO

import rerun as rr

from play_core.errors import PlayError

_LOOPBACK = "127.0.0.1"
_START_S, _POLL_S = 120.0, 0.1
_LAST_LINES = 5


def open_window() -> None:
    """This process ends when the window is closed. The window outlasts it. Raises PlayError."""
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "rerun", f"--bind={_LOOPBACK}", f"--port={port}"]
    command += ["--hide-welcome-screen", "--memory-limit=25%", "--server-memory-limit=64MiB"]
    log = tempfile.TemporaryFile()  # noqa: SIM115
    window = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=os.environ | {"RUST_LOG": "error"}
    )
    threading.Thread(target=_end_with, args=(window, log), daemon=True).start()
    deadline_s = time.monotonic() + _START_S
    while not _is_listening(port):
        if time.monotonic() > deadline_s:
            raise PlayError(f"--view: Rerun has not started in {_START_S:.0f} s")
        time.sleep(_POLL_S)
    rr.connect_grpc(f"rerun+http://{_LOOPBACK}:{port}/relay")


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


def _end_with(window: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    """At once, since logging blocks when nobody takes the data."""
    if has_failed := window.wait() != 0:
        log.seek(0)
        last = log.read().decode(errors="replace").splitlines()[-_LAST_LINES:]
        print(
            *last, "robot-play: --view: Rerun has ended with an error", sep="\n", file=sys.stderr, flush=True
        )
    os._exit(int(has_failed))

"""The link's side of one of its processes."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any

from play_core.errors import BadInput, PlayError
from play_rigs.franka.channel import BAD_INPUT, MESSAGE_BYTES, Board

# Last on the path, so that another Python finds its own pylibfranka first.
_ENTER = "import sys; sys.path[:] = [*filter(None, sys.path), {root!r}]; import {module} as m; m.main()"
_CLOSING_S = 5.0
_LOOK_AGAIN_S = 0.001
# The process ends itself sooner than this, unless it has been frozen.
_SILENCE_S = 15.0


class Child:
    """Runs `module.main` with `setup`, under `python` or else this Python. Thread-safe."""

    def __init__(
        self,
        module: str,
        layout: str,
        python: str | None,
        setup: Mapping[str, Any],
        shared: Sequence[int] = (),
    ) -> None:
        self._name = setup["name"]
        self._asking = threading.Lock()
        self._asked = 0
        self._abandoned = ""
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._errors = memory_file("errors")
        entry = _ENTER.format(root=str(Path(__file__).resolve().parents[2]), module=module)
        interpreter, variables = interpreter_for(python)
        command = [*interpreter, "-c", entry]
        with theirs, memory_file("board") as board:
            self._board = Board(board.fileno(), layout)
            own = {"socket": theirs.fileno(), "board": board.fileno(), "options": command[1:]}
            try:
                # In a session of its own, where Ctrl-Z cannot freeze it.
                self._process = subprocess.Popen(
                    [*command, json.dumps({**setup, **own})],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=self._errors,
                    pass_fds=(theirs.fileno(), board.fileno(), *shared),
                    env=variables,
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                self._errors.close()
                raise BadInput(
                    f"arm.python: cannot run {command[0]}: {error.strerror}; give the whole path of a Python"
                ) from None

    @property
    def pid(self) -> int:
        return self._process.pid

    def check(self) -> None:
        """Raise PlayError if the process has gone."""
        if self._abandoned or self._process.poll() is not None:
            raise self._loss()

    def ask(self, deadline_s: float, **request: Any) -> dict[str, Any]:
        """The answer to a request or, with none, the greeting that says that it has connected."""
        with self._asking:
            # Numbered, since an interrupted caller leaves its answer behind.
            self._asked += bool(request)
            until_s = time.monotonic() + deadline_s
            with suppress(OSError, ValueError):
                if request:
                    self._socket.send(
                        json.dumps({**request, "number": self._asked}).encode(), socket.MSG_DONTWAIT
                    )
                poll = select.poll()
                poll.register(self._socket, select.POLLIN)
                while poll.poll(max(until_s - time.monotonic(), 0) * 1000):
                    # An empty message, which is no JSON, means that the process has gone.
                    answer = dict(json.loads(self._socket.recv(MESSAGE_BYTES)))
                    if answer["number"] == self._asked:
                        return answer
                self._abandon(f"it gave no answer within {deadline_s:g} s")
        raise self._loss()

    def look(self, since_s: float) -> tuple[Any, ...]:
        """The values of a reading that was posted after that monotonic time."""
        until_s = time.monotonic() + _SILENCE_S
        while True:
            self.check()
            if (posted := self._board.look()) and posted[0] >= since_s:
                return posted[1:]
            if time.monotonic() > until_s:
                self._abandon(f"its process has been silent for {_SILENCE_S:g} s")
            time.sleep(_LOOK_AGAIN_S)

    def close(self) -> None:
        """The process takes the end of its socket as the order to stop and leave."""
        self._abandon("the link has been closed")
        try:
            self._process.wait(_CLOSING_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._socket.close()
        self._errors.close()

    def _abandon(self, reason: str) -> None:
        self._abandoned = self._abandoned or reason
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _loss(self) -> PlayError:
        if self._abandoned:
            return PlayError(f"lost {self._name}: {self._abandoned}")
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSING_S)
        said = os.pread(self._errors.fileno(), 1 << 20, 0).decode(errors="replace").strip()
        reason, status = said.rpartition("\n")[2], self._process.returncode
        if status == BAD_INPUT and reason:
            return BadInput(reason)
        if status == -signal.SIGALRM:
            reason = "it stopped answering"
        if reason.startswith("cannot connect"):
            return PlayError(reason)
        return PlayError(f"lost {self._name}: {reason or f'its process ended with status {status}'}")


def memory_file(name: str) -> FileIO:
    return FileIO(os.memfd_create(f"franka-{name}"), "r+")


def interpreter_for(python: str | None) -> tuple[list[str], dict[str, str] | None]:
    """The command and the variables that start this Python, or another without this one's libraries."""
    if not python:
        return [sys.executable], None
    variables = dict(os.environ)
    folders = variables.pop("LD_LIBRARY_PATH", "").split(os.pathsep)
    in_venv = sys.prefix != sys.base_prefix
    if kept := [folder for folder in folders if folder and not (in_venv and folder.startswith(sys.prefix))]:
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(kept)
    return [os.path.expanduser(python), "-E"], variables  # noqa: PTH111

"""How a second terminal, or a test, reaches the stand-in that runs in a folder. It needs no ROS."""

import hashlib
import json
import os
import select
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from play_core.errors import BadInput, PlayError

_MAX_BYTES = 2**16
_ANSWER_S = 180.0


def _address(folder: Path) -> str:
    """An abstract socket, which is also a lock with no file to clean up."""
    return f"\0robot_play/stand_in/{hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()}"


class Caller:
    """One request. It is answered once, and once more at the end of what it started."""

    def __init__(self, connection: socket.socket, request: Any) -> None:
        self._connection, self.request = connection, request

    def is_waiting(self) -> bool:
        """A caller says nothing more, so anything to read is its hanging up."""
        return not select.select([self._connection], [], [], 0)[0]

    def answer(self, value: Any = None, error: PlayError | None = None) -> None:
        reply = {"value": value, "error": error and str(error), "is_bad_input": isinstance(error, BadInput)}
        with suppress(OSError):
            self._connection.send(json.dumps(reply).encode())

    def close(self) -> None:
        self._connection.close()


class Door:
    """The stand-in's side. Only processes of the same user are heard."""

    def __init__(self, folder: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        try:
            self._socket.bind(_address(folder))
        except OSError:
            self._socket.close()
            raise BadInput(f"{folder}: a stand-in is running here already; stop it, or add --act") from None
        self._socket.listen()
        self._unheard: list[socket.socket] = []

    def callers(self) -> Iterator[Caller]:
        """Those whose request has come. Never waits."""
        for ready in select.select([self._socket, *self._unheard], [], [], 0)[0]:
            if ready is self._socket:
                self._unheard.append(self._socket.accept()[0])
                continue
            self._unheard.remove(ready)
            try:
                _, user, _ = struct.unpack("iII", ready.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
                request = json.loads(ready.recv(_MAX_BYTES)) if user == os.getuid() else None
            except (OSError, ValueError):
                request = None
            if isinstance(request, dict):
                yield Caller(ready, request)
            else:
                ready.close()

    def close(self) -> None:
        for one in (self._socket, *self._unheard):
            one.close()


class Call:
    """A request that has been answered with `value`."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.value = self._answer(_ANSWER_S)

    def wait(self, timeout_s: float | None = _ANSWER_S) -> None:
        """For the end of the act that it started."""
        self._answer(timeout_s)

    def dismiss(self) -> None:
        """Send away a person who is showing a board, and wait until they have taken the arm home."""
        self._connection.shutdown(socket.SHUT_WR)
        self.wait()

    def _answer(self, timeout_s: float | None) -> Any:
        self._connection.settimeout(timeout_s)
        try:
            reply = json.loads(self._connection.recv(_MAX_BYTES))
        except TimeoutError:
            raise PlayError("the stand-in does not answer") from None
        except (OSError, ValueError):
            raise PlayError("the stand-in has ended") from None
        if reply["error"]:
            raise (BadInput if reply["is_bad_input"] else PlayError)(reply["error"])
        return reply["value"]


@contextmanager
def call(folder: Path, hook: str, **arguments: Any) -> Iterator[Call]:
    """Call a method of `Hooks`. Leaving the block sends away a person who is showing a board."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        try:
            connection.connect(_address(folder))
            connection.send(json.dumps({"hook": hook, "arguments": arguments}).encode())
        except OSError:
            raise BadInput(f"{folder}: no stand-in is running here; start one first, without --act") from None
        yield Call(connection)

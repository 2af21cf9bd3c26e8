"""How the link and its processes talk: requests over a socket, and the latest reading in shared memory."""

from __future__ import annotations

import json
import mmap
import os
import select
import signal
import socket
import struct
import sys
import time
import zlib
from typing import Any, NoReturn

MESSAGE_BYTES = 4096
BAD_INPUT = 2
"""The exit status of a process that cannot work until a person changes something."""

ORDERS = "2d"
"""When the link last said to keep going, and when to brake, in monotonic time."""
ARM_READING = "28d4d16d16s320s"
"""Joint positions, velocities, torques and targets; stamp, force, row and mean tick; F_T_EE; mode; ending."""
HAND_READING = "2d?"
"""Width, full opening, and whether it holds a grasp."""


class Board:
    """One process posts a reading and others look, with no lock for either to wait on."""

    def __init__(self, descriptor: int, layout: str) -> None:
        self._layout = struct.Struct("<d" + layout)
        os.ftruncate(descriptor, self._layout.size + 4)
        self._memory = mmap.mmap(descriptor, self._layout.size + 4)

    def post(self, *values: Any) -> None:
        content = self._layout.pack(time.monotonic(), *values)
        self._memory[:] = content + zlib.crc32(content).to_bytes(4, "little")

    def look(self) -> tuple[Any, ...] | None:
        """The monotonic time of posting, then the values. None before the first, and in mid-write."""
        content = self._memory[:]
        if zlib.crc32(content[:-4]).to_bytes(4, "little") != content[-4:]:
            return None
        return self._layout.unpack_from(content)


class Parent:
    """A process's side of its link. `setup` is what the link started it with."""

    def __init__(self, layout: str) -> None:
        self.setup: dict[str, Any] = json.loads(sys.argv[1])
        self.board = Board(self.setup["board"], layout)
        self._socket = socket.socket(fileno=self.setup["socket"])
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)
        self._pid = os.getppid()
        self._asked = 0
        self.is_gone = False

    def receive(self, wait_s: float = 0) -> dict[str, Any] | None:
        # A fork of the parent may keep its socket open after it has died.
        if os.getppid() != self._pid:
            self.is_gone = True
        if self.is_gone or not self._poll.poll(wait_s * 1000):
            return None
        try:
            message = self._socket.recv(MESSAGE_BYTES)
        except OSError:
            message = b""
        self.is_gone = not message
        if not message:
            return None
        request = dict(json.loads(message))
        self._asked = request.get("number", self._asked)
        return request

    def reply(self, **fields: Any) -> None:
        try:
            self._socket.send(json.dumps({**fields, "number": self._asked}).encode(), socket.MSG_DONTWAIT)
        except OSError:
            self.is_gone = True


def allow(seconds: float) -> None:
    """Have the kernel end this process unless this is called again in time.

    libfranka waits for an answer without a deadline, and holds the GIL meanwhile.
    """
    signal.setitimer(signal.ITIMER_REAL, seconds)


def leave(reason: str = "", status: int = 1) -> NoReturn:
    """Exit without running libfranka's destructors, which may throw or wait."""
    if reason:
        say(reason)
    os._exit(status if reason else 0)


def say(reason: str) -> None:
    """The link gives the last line of stderr as the reason why the process ended."""
    os.write(2, f"\n{one_line(reason)}\n".encode())


def one_line(text: object) -> str:
    return " ".join(str(text).replace("libfranka: ", "").split())

"""Starts the worker, and asks things of it within a deadline."""

import math
import os
import pickle
import re
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any, NoReturn

from play_core.errors import PlayError
from play_rigs.gazebo import worker
from play_rigs.gazebo.install import Gazebo

START_DEADLINE_S = 180.0
# Below `deadlines.call_s`, so that a hang is reported as Gazebo's and not as the node's.
CALL_DEADLINE_S = 25.0
_POLL_S = 0.5
_LOG_BYTES = 1 << 16
# After these Gazebo carries on, and would be waited for in vain.
_CANNOT_RENDER = re.compile(r"Rendering will not be possible|Unable to create the rendering window")
_CANNOT_LOAD = re.compile(r"Error while loading the library.*|Failed to (load|find) .*plugin.*")


class GazeboProcess:
    """After any failure the worker is gone, and each further call raises the same PlayError."""

    def __init__(self, gazebo: Gazebo, sdf: str, **names: Any) -> None:
        self._cleanup = ExitStack()
        self._failure: str | None = None
        try:
            with tempfile.TemporaryDirectory(prefix="robot_play_", ignore_cleanup_errors=True) as folder:
                (world := Path(folder, "world.sdf")).write_text(sdf, encoding="utf-8")
                self._start(gazebo)
                self._exchange({"sdf": str(world), **names}, START_DEADLINE_S)
        except BaseException:
            self.close()
            raise

    def _start(self, gazebo: Gazebo) -> None:
        self._log = self._cleanup.enter_context(tempfile.TemporaryFile("a+b"))  # noqa: SIM115
        self._connection, theirs = Pipe()
        watched, held = Pipe(duplex=False)
        self._cleanup.callback(self._connection.close)
        self._cleanup.callback(held.close)
        with theirs, watched:
            descriptors = theirs.fileno(), watched.fileno()
            self._process = subprocess.Popen(
                [str(gazebo.python), worker.__file__, *map(str, descriptors)],
                env=_private(gazebo.variables),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=descriptors,
                # Ctrl-C is for the parent, which still has an arm to brake.
                start_new_session=True,
            )
        self._cleanup.callback(self._kill)

    @property
    def pid(self) -> int:
        return self._process.pid

    def call(self, request: str, **arguments: Any) -> Any:
        return self._exchange((request, arguments), CALL_DEADLINE_S)

    def _exchange(self, message: Any, deadline_s: float) -> Any:
        if self._failure:
            raise PlayError(self._failure)
        # Stays if this is interrupted, which may leave half a message in the pipe.
        self._failure = "Gazebo was interrupted in the middle of a step"
        try:
            # The newest protocol of this Python may be unknown to Gazebo's.
            self._connection.send_bytes(pickle.dumps(message, protocol=4))
            self._await_answer(deadline_s)
            reply = self._connection.recv()
        except (EOFError, OSError):
            self._fail(f"Gazebo {self._ending()}")
        self._failure = None
        return reply

    def _await_answer(self, deadline_s: float) -> None:
        # Counted in polls, so that the time for which play is suspended does not count.
        for _ in range(math.ceil(deadline_s / _POLL_S)):
            if self._connection.poll(_POLL_S):
                return
            if _CANNOT_RENDER.search(log := self._output()) or _CANNOT_LOAD.search(log):
                self._fail("Gazebo cannot start")
        self._fail(f"Gazebo did not answer within {deadline_s:.0f} s")

    def _output(self) -> str:
        """Its end, without colours."""
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_BYTES))
        return re.sub(r"\x1b\[[\d;]*m", "", self._log.read().decode(errors="replace"))

    def _ending(self) -> str:
        try:
            code = self._process.wait(5)
        except subprocess.TimeoutExpired:
            return "stopped answering"
        return f"ended with status {code}" if code >= 0 else f"died ({signal.strsignal(-code)})"

    def _fail(self, what: str) -> NoReturn:
        self._kill()
        self._failure = what + _explanation(self._output())
        raise PlayError(self._failure) from None

    def _kill(self) -> None:
        """It holds nothing worth saving, and Gazebo's own shutdown can hang."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self._failure = self._failure or "Gazebo has been closed"
        self._cleanup.close()


def _explanation(log: str) -> str:
    """The last error in Gazebo's output, and the fix if it is known."""
    if unloaded := _CANNOT_LOAD.search(log):
        return f": {unloaded[0]}"
    if _CANNOT_RENDER.search(log):
        return ": it cannot render; install Mesa's EGL (libegl1 and libgl1-mesa-dri on Debian)"
    errors = re.findall(r"(?im)^.*(?:error|what\(\)|assert).*$", log)
    return f": {errors[-1].strip()[:300]}" if errors else ""


def _private(variables: dict[str, str]) -> dict[str, str]:
    """Headless, on loopback, and apart from any other Gazebo."""
    dropped = ("DISPLAY", "WAYLAND_DISPLAY", "GZ_RELAY", "GZ_DISCOVERY_MULTICAST_IP", "GZ_VERBOSE")
    with socket.socket(type=socket.SOCK_DGRAM) as first, socket.socket(type=socket.SOCK_DGRAM) as second:
        for probe in (first, second):
            probe.bind(("127.0.0.1", 0))
        ports = [str(probe.getsockname()[1]) for probe in (first, second)]
    return {name: value for name, value in variables.items() if name not in dropped} | {
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"robot_play_{os.urandom(8).hex()}",
        "GZ_TRANSPORT_IMPLEMENTATION": "zeromq",
        "GZ_DISCOVERY_MSG_PORT": ports[0],
        "GZ_DISCOVERY_SRV_PORT": ports[1],
    }

"""How a process ends: when asked, at a moment of its choosing, and without fail."""

import ctypes
import os
import signal
import struct
import sys
import threading
import time
from contextlib import suppress
from types import FrameType

_SIGEV_THREAD = 2
_AGAIN_S = 0.05


class StopRequest:
    """Call it to learn whether SIGINT, SIGTERM or SIGHUP has come since it was made.

    Until `defer` is called, a signal raises KeyboardInterrupt, since start-up has nothing to wind down.
    `is_hang_up` says that the first was SIGHUP, and so that nobody meant it.
    """

    def __init__(self) -> None:
        self._since_s: float | None = None
        self._is_deferred = self._was_swallowed = self.is_hang_up = False
        self._report, sys.unraisablehook = sys.unraisablehook, self._notice_swallowed
        signal.signal(signal.SIGINT, self._receive)
        signal.signal(signal.SIGTERM, self._receive)
        # Under nohup, play is meant to outlive its terminal.
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, self._receive)

    def __call__(self) -> bool:
        return self._since_s is not None

    def request(self) -> None:
        """As if a signal had come. Any thread may call it."""
        self._since_s = self._since_s or time.monotonic()

    def defer(self) -> None:
        self._is_deferred = True

    def is_older_than(self, seconds: float) -> bool:
        return self._since_s is not None and time.monotonic() - self._since_s >= seconds

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if self._since_s is None or self._was_swallowed:
            self.is_hang_up |= number == signal.SIGHUP
            self.request()
            self._was_swallowed = False
            if not self._is_deferred:
                raise KeyboardInterrupt

    def _notice_swallowed(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised while a finaliser runs, so the signal is sent again."""
        if unraisable.exc_type is KeyboardInterrupt:
            self._was_swallowed = True
            threading.Timer(_AGAIN_S, os.kill, [os.getpid(), signal.SIGINT]).start()
        else:
            self._report(unraisable)


def exit_after(seconds: int, code: int) -> None:
    """End this process with that code then, even if it is stuck in a library that holds the GIL.

    Call it from the main thread. From now on, requests to stop are ignored.
    """
    # Python drops its handlers as it exits, so a late signal would kill a process that is ending well.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    for stream in (sys.stdout, sys.stderr):
        # After a hang-up there is no terminal to write to.
        with suppress(OSError):
            stream.flush()
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    # A `struct sigevent` that calls _exit(code) in a thread of libc's, and a `struct itimerspec`.
    event = struct.pack("qiiP40x", code, 0, _SIGEV_THREAD, ctypes.cast(libc._exit, ctypes.c_void_p).value)
    if libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0:
        libc.timer_settime(timer, 0, struct.pack("4q", 0, 0, seconds, 0), None)

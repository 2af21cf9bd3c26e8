"""Turns the signals that ask a process to end into a flag, so that it ends at a moment of its choosing."""

import signal
import time
from types import FrameType


class StopRequest:
    """Call it to learn whether SIGINT, SIGTERM or SIGHUP has come since it was made.

    Until `defer` is called, a signal raises KeyboardInterrupt, since start-up has nothing to wind down.
    """

    def __init__(self) -> None:
        self._since_s: float | None = None
        self._is_deferred = False
        signal.signal(signal.SIGINT, self._receive)
        signal.signal(signal.SIGTERM, self._receive)
        # Under nohup, play is meant to outlive its terminal.
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, self._receive)

    def __call__(self) -> bool:
        return self._since_s is not None

    def defer(self) -> None:
        self._is_deferred = True

    def is_older_than(self, seconds: float) -> bool:
        return self._since_s is not None and time.monotonic() - self._since_s >= seconds

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if self._since_s is None:
            self._since_s = time.monotonic()
            if not self._is_deferred:
                raise KeyboardInterrupt

"""Single key presses, from a terminal or from a pipe."""

import os
import re
import select
import signal
import termios
import time
import tty
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from types import FrameType
from typing import Any

from play_core.errors import PlayError

ENTER, SPACE, ESCAPE = "\n", " ", "\x1b"
PATIENCE_S = 3600.0
"""How long a person may take to answer, unless the caller says otherwise."""

_CTRL_D = "\x04"
# An arrow's or a function key's sequence, a line end, or one character of UTF-8.
_KEY = re.compile(rb"\x1b(?:\[\[?[0-?]*[ -/]*[@-~]|[O ]?[ -~])?|\r\n?|[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL)
_TICK_S = 0.05


class EndOfInput(PlayError):
    """No key can come any more: the pipe has ended, the terminal has gone, or Ctrl-D was pressed."""

    def __init__(self) -> None:
        super().__init__("the input has ended, and this command needs keys; run it in a terminal")


class Keys:
    """Standard input, key by key, inside `with Keys() as keys`. Enter it on the main thread.

    Letters come in lower case, and an arrow or a function key as one string. Ctrl-C, SIGTERM and a hang-up
    raise KeyboardInterrupt, so the terminal is restored however the command ends. Ctrl-Z restores it too.
    """

    def __init__(self, descriptor: int = 0) -> None:
        self._descriptor = descriptor
        self._pending = b""
        self._usual_mode: list[Any] | None = None
        self._exits = ExitStack()
        self._is_reading_line = False
        self.is_terminal = os.isatty(descriptor)

    def __enter__(self) -> "Keys":
        self._handle(signal.SIGTERM, signal.default_int_handler)
        self._handle(signal.SIGHUP, signal.default_int_handler)
        if self.is_terminal:
            self._usual_mode = termios.tcgetattr(self._descriptor)
            self._exits.callback(self._restore)
            self._handle(signal.SIGTSTP, self._suspend)
            self._take()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def poll(self, timeout_s: float = 0.0) -> str | None:
        """The next key, or None if none comes in that time. Raises EndOfInput."""
        if not self._pending and not self._fill(timeout_s):
            return None
        match = _KEY.match(self._pending)
        assert match
        self._pending = self._pending[match.end() :]
        key = match[0].decode(errors="replace")
        if key == _CTRL_D:
            raise EndOfInput
        return ENTER if key.startswith("\r") else key if key.startswith(ESCAPE) else key.lower()

    def choose(
        self,
        choices: Collection[str],
        on_tick: Callable[[], object] | None = None,
        timeout_s: float = PATIENCE_S,
    ) -> str:
        """Wait for one of those keys, and pass over others. `on_tick` runs twenty times a second meanwhile.

        Raises EndOfInput, or PlayError when the time is up.
        """
        deadline_s = time.monotonic() + timeout_s
        while time.monotonic() < deadline_s:
            if on_tick:
                on_tick()
            if (key := self.poll(_TICK_S)) is not None and key in set(choices):
                return key
        raise PlayError(f"no key was pressed for {timeout_s:g} s")

    def line(self, timeout_s: float = PATIENCE_S) -> str:
        """A line of text, stripped, which a terminal shows and lets one edit. Raises as `choose` does."""
        deadline_s = time.monotonic() + timeout_s
        self._is_reading_line = True
        self._restore()
        try:
            while b"\n" not in self._pending:
                if not self._fill(max(deadline_s - time.monotonic(), 0.0)):
                    raise PlayError(f"nothing was typed for {timeout_s:g} s")
        except EndOfInput:
            if not self._pending:
                raise
        finally:
            self._is_reading_line = False
            self._take()
        text, _, self._pending = self._pending.partition(b"\n")
        return text.decode("utf-8-sig", errors="replace").strip()

    def discard(self) -> None:
        """Forget keys pressed so far, lest they answer the next question. A pipe keeps its script."""
        if self.is_terminal:
            self._pending = b""
            with suppress(termios.error):
                termios.tcflush(self._descriptor, termios.TCIFLUSH)

    def _fill(self, timeout_s: float) -> bool:
        try:
            if not select.select([self._descriptor], [], [], timeout_s)[0]:
                return False
            data = os.read(self._descriptor, 4096)
        except OSError:
            raise EndOfInput from None
        if not data:
            raise EndOfInput
        self._pending += data
        return True

    def _handle(self, number: int, handler: Callable[[int, FrameType | None], object]) -> None:
        """Only where the signal would end or stop the process, and so not over a caller's own handler."""
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, handler)
            self._exits.callback(signal.signal, number, signal.SIG_DFL)

    def _suspend(self, number: int, frame: FrameType | None) -> None:
        self._restore()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        signal.signal(number, self._suspend)
        if not self._is_reading_line:
            self._take()

    def _take(self) -> None:
        if self.is_terminal:
            # After a hang-up there is no terminal to set.
            with suppress(termios.error):
                tty.setcbreak(self._descriptor, termios.TCSANOW)

    def _restore(self) -> None:
        if self._usual_mode:
            with suppress(termios.error):
                termios.tcsetattr(self._descriptor, termios.TCSANOW, self._usual_mode)

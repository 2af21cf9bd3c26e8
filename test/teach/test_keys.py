import os
import signal
import termios

import pytest

from play_cli.keys import ENTER, EndOfInput, Keys
from play_core.errors import PlayError

DEADLINE_S = 30


@pytest.fixture
def terminal():
    keyboard, device = os.openpty()
    yield keyboard, device
    os.close(keyboard)
    os.close(device)


def piped(data):
    reader, writer = os.pipe()
    os.write(writer, data)
    os.close(writer)
    return Keys(reader)


def test_a_pipe_gives_whole_keys_and_then_its_end():
    with piped("Gé\x1b[A\x1bOP\r\n ".encode()) as keys:
        keys.discard()
        assert [keys.poll() for _ in range(6)] == ["g", "é", "\x1b[A", "\x1bOP", ENTER, " "]
        with pytest.raises(EndOfInput):
            keys.poll()


def test_lines_and_keys_share_a_pipe():
    with piped(b"\xef\xbb\xbf Lift it. \r\nxyklast") as keys:
        assert (keys.line(), keys.choose("kr"), keys.line()) == ("Lift it.", "k", "last")
        with pytest.raises(EndOfInput):
            keys.line()


def test_a_terminal_gives_keys_without_enter_and_lines_with_editing(terminal):
    keyboard, device = terminal
    with Keys(device) as keys:
        assert keys.poll() is None
        os.write(keyboard, b"g")
        assert keys.poll(DEADLINE_S) == "g"
        os.write(keyboard, b"cup\n")
        assert keys.line(DEADLINE_S) == "cup"
        with pytest.raises(PlayError, match="no key was pressed"):
            keys.choose("k", timeout_s=0.01)
        os.write(keyboard, b"\x04")
        with pytest.raises(EndOfInput):
            keys.poll(DEADLINE_S)


def test_a_terminal_forgets_what_was_typed_ahead(terminal):
    keyboard, device = terminal
    with Keys(device) as keys:
        os.write(keyboard, b"xe")
        assert keys.poll(DEADLINE_S) == "x"
        keys.discard()
        os.write(keyboard, b"n")
        assert keys.choose("en", timeout_s=DEADLINE_S) == "n"


def test_sigterm_restores_the_terminal(terminal):
    _, device = terminal
    before = termios.tcgetattr(device)
    handler = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        with pytest.raises(KeyboardInterrupt), Keys(device):
            signal.raise_signal(signal.SIGTERM)
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert termios.tcgetattr(device) == before

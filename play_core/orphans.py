"""Keeps a child process from outliving its parent. It needs only the standard library."""

import ctypes
import signal

_PR_SET_PDEATHSIG = 1


def end_with_parent(number: signal.Signals = signal.SIGKILL) -> None:
    """The kernel sends that signal when the parent ends, even by `kill -9`, unless it has already."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, number)

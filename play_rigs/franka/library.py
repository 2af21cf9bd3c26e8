"""Loads pylibfranka, and turns its failures to connect into advice."""

from __future__ import annotations

import re
import sys
from typing import Any, NoReturn

from play_rigs.franka.channel import BAD_INPUT, leave, one_line

# The first system version of each protocol, from libfranka's compatibility matrix.
_SYSTEMS = {6: "5.2", 7: "5.5", 8: "5.7.0", 9: "5.7.2", 10: "5.9"}


def load() -> Any:
    try:
        import pylibfranka
    except ImportError as error:
        leave(
            f"{sys.executable} cannot import pylibfranka ({error}); install the extra `franka` with "
            "`pip install '.[franka]'` in the checkout, which needs Python 3.12 or older, "
            "or set arm.python to a Python that has it",
            BAD_INPUT,
        )
    return pylibfranka


def fail_to_connect(library: Any, error: Exception, what: str, hint: str) -> NoReturn:
    if isinstance(error, library.RealtimeException):
        leave(
            f"arm.require_real_time: {one_line(error).rstrip('.')}; boot a PREEMPT_RT kernel and give your "
            "user an rtprio limit of 99, or set it to false and expect communication reflexes",
            BAD_INPUT,
        )
    if versions := re.search(r"server version: (\d+), library version: (\d+)", str(error)):
        theirs, ours = map(int, versions.groups())
        leave(
            f"{what} speaks protocol {theirs}, and pylibfranka {library.__version__} speaks {ours}; "
            + version_fix(theirs, ours),
            BAD_INPUT,
        )
    leave(f"cannot connect to {what}: {one_line(error).rstrip('.')}; {hint}")


def version_fix(theirs: int, ours: int) -> str:
    if theirs > ours:
        return "install a newer pylibfranka in a Python of its own, and name that in arm.python"
    if theirs < min(_SYSTEMS):
        return "no pylibfranka speaks to a Panda: drive it through ros2_control, with `kind: ros2_control`"
    update = f"update the robot to system {_SYSTEMS.get(ours, 'of that protocol')} or later"
    if theirs == 9:
        return f"{update}, or build pylibfranka from libfranka 0.17 and name its Python in arm.python"
    if theirs == 10:
        return f"{update}, or install pylibfranka 0.21 in a Python of its own and name that in arm.python"
    return f"{update}, since no pylibfranka speaks to system {_SYSTEMS.get(theirs, 'that old')}"

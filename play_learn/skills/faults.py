"""Why a program ended early."""

from typing import Literal

Cause = Literal[
    "program",  # It is ill-formed, or has looped, crashed or overstepped.
    "too_wide",
    "too_deep",
    "nothing_there",
    "missed",
    "blocked",  # By `other`, from taking hold.
    "unreachable",
    "cramped",  # The load or the open hand would hit the place.
    "no_room",
    "refused",  # By the gate, on the way with a load.
    "stopped",
    "no_demo",
    "dropped",
    "astray",
    "unseen",
]
OF_TAKING: tuple[Cause, ...] = ("too_wide", "too_deep", "nothing_there", "missed", "dropped")
"""Those for which the way of taking hold is to blame."""
BY_CHANCE: tuple[Cause, ...] = ("blocked", "unreachable", "no_room", "refused", "no_demo")
"""Those that say more of one scene than of the program."""


class Fault(Exception):
    """Ends a program, which cannot catch it. `other` names a thing that is in the way."""

    def __init__(self, cause: Cause, message: str, other: str = "") -> None:
        super().__init__(message)
        self.cause, self.other = cause, other

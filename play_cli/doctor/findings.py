"""What a check is, and what it says."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    NOT_CHECKED = "not checked"


@dataclass(frozen=True)
class Finding:
    """One line. `subject` is the camera, topic or task that it is about, where a check has several."""

    status: Status
    message: str
    subject: str = ""


def ok(message: str, subject: str = "") -> Finding:
    return Finding(Status.OK, message, subject)


def warning(message: str, subject: str = "") -> Finding:
    return Finding(Status.WARNING, message, subject)


def failed(message: str, subject: str = "") -> Finding:
    return Finding(Status.FAILED, message, subject)


def not_checked(reason: str, subject: str = "") -> Finding:
    return Finding(Status.NOT_CHECKED, reason, subject)


class CannotCheck(Exception):
    """A check lacks something, for a reason that another line reports or that is no fault."""


@dataclass(frozen=True)
class Check:
    """`run` may raise PlayError, which is a failure, or CannotCheck.

    Attributes:
        deadline_s: For each finding.
        after: Checks that open what this one uses. If one of them hung or crashed, so would this.
    """

    name: str
    run: Callable[[], Iterable[Finding]]
    deadline_s: float = 60.0
    after: tuple[str, ...] = ()
    if_stuck: str = "run doctor again on an idle machine"

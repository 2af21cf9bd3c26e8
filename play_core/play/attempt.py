"""What is known about one try at a task."""

from dataclasses import dataclass
from enum import StrEnum


class Result(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    UNKNOWN = "unknown"
    """The judge could not tell. It counts neither for nor against the demo."""
    ABORTED = "aborted"
    """Play ended before the judge was asked."""


@dataclass(frozen=True)
class Verdict:
    result: Result
    reason: str


@dataclass(frozen=True)
class Attempt:
    """One row of a session. `task` is what ran: the first step of a plan that ends with `target`.

    Stamps are rig time. The two durations count from the end of the attempt before. `robot_seconds` is
    what the attempt would take on an arm: the motion, and the wall time that it waited on computation.
    """

    id: str
    number: int
    task: str
    target: str
    demo: str
    result: Result
    reason: str
    start_stamp_s: float
    end_stamp_s: float
    robot_seconds: float
    wall_seconds: float

"""What is known about one try at a task."""

from dataclasses import dataclass, replace
from enum import StrEnum

BUILT_IN = "built-in"
"""The name of the judge that needs no language model."""
PERSON = "person"
"""The judge of a verdict that has been overridden."""
EXPLORED = "explored: "
"""Begins the first mishap of an attempt that was spoilt on purpose."""


def blame(demo: str) -> str:
    return f"from {demo}: "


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


AWAITED = Verdict(Result.UNKNOWN, "the VLM has yet to judge it")


@dataclass(frozen=True)
class Attempt:
    """One row of a session. `task` is what ran: the first step of a plan that ends with `target`.

    Stamps are rig time. The two durations count from the end of the attempt before. `robot_seconds` is
    what the attempt would take on an arm: the motion, and the wall time that it waited on computation.

    Attributes:
        judge: Who gave the result: `BUILT_IN`, `PERSON` or a model's name. Empty while a model's is awaited.
        built_in_result: With `built_in_reason`, what the built-in judge said, whoever has the last word.
        mishaps: What ended each try that went wrong. One of another demo begins with `blame` of that.
        confidence: The policy's, before the arm moved.
        placed: The x, y and yaw at which the policy meant to leave each load.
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
    judge: str = BUILT_IN
    built_in_result: Result = Result.UNKNOWN
    built_in_reason: str = ""
    mishaps: tuple[str, ...] = ()
    confidence: float = 0.0
    placed: tuple[tuple[float, ...], ...] = ()

    @property
    def is_awaited(self) -> bool:
        return not self.judge

    @property
    def is_explored(self) -> bool:
        return any(mishap.startswith(EXPLORED) for mishap in self.mishaps)

    @property
    def outcome(self) -> Result:
        """The result or, for as long as that is unknown, the built-in judge's."""
        return self.built_in_result if self.result == Result.UNKNOWN else self.result

    @property
    def built_in(self) -> Verdict:
        return Verdict(self.built_in_result, self.built_in_reason)

    def judged(self, verdict: Verdict, judge: str) -> "Attempt":
        reason = "; ".join([verdict.reason, *self.mishaps])
        attempt = replace(self, result=verdict.result, reason=reason, judge=judge)
        if judge == BUILT_IN:
            return replace(attempt, built_in_result=verdict.result, built_in_reason=verdict.reason)
        return attempt

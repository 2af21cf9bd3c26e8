"""The parts that the play loop talks to. Direct objects and ROS clients both fit."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from play_core.facts import Fact
from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.perception.anchors import Perception
from play_core.play.attempt import Attempt
from play_core.play.judge import Judge
from play_core.play.planner import Planner
from play_core.policy import Option, Policy, Proposal
from play_core.sensing import ArmState, Cameras, Observation
from play_core.stock.inventory import Stock

Veto = Callable[[str, Observation, Chunk], str]
"""Why a task's plan, from home in that scene, is not to be run; or nothing."""


class Arm(Protocol):
    """An arm behind the safety gate. Motions raise MotionRefused before moving, or MotionStopped after.

    A real arm raises Halted, before or after.
    """

    def state(self) -> ArmState: ...

    def set_scene(self, observation: Observation) -> None: ...

    def check(self, chunk: Chunk) -> None:
        """Raise MotionRefused if `execute` would."""

    def execute(
        self,
        chunk: Chunk,
        cancelled: Callable[[], bool],
        on_progress: Callable[[float], None],
        is_steered: bool = False,
    ) -> object:
        """If it `is_steered`, a simulator waits for `on_progress`, which may call `replace`."""

    def replace(self, chunk: Chunk) -> None: ...

    def park(self, cancelled: Callable[[], bool]) -> object: ...


class Brief(NamedTuple):
    """A task that the robot has set itself, and the program with which it is to do it."""

    instruction: str
    gives: tuple[Fact, ...]
    program: str


class Recorder(Protocol):
    def begin(self, attempt_id: str, number: int, task: str, brief: Brief | None = None) -> None:
        """Open the attempt's bag."""

    def note_motion(self, demo: str) -> None:
        """The arm is about to move. Once this returns, no crash can leave the attempt without a row."""

    def finish(self, attempt: Attempt) -> None:
        """Close the bag and commit the row. Returns once both are on disk."""

    def note(self, kind: str, detail: str) -> None:
        """Record an event between attempts. An open bag is dropped or, if it holds motion, marked aborted."""


class Journal(Protocol):
    """The attempts so far, whose verdicts a judge may still change."""

    def attempts(self) -> Sequence[Attempt]: ...

    def change_verdict(self, attempt: Attempt) -> None: ...


class Tidier(Protocol):
    def tidy(self, scene: Observation, start: Array, stuck: Collection[str]) -> Proposal:
        """Motions that each put one thing right, named for what they do. No demo fits the `stuck` things.

        The rejections say, for each thing that is out of place, what a person would have to do.
        """
        ...


class Announcer(Protocol):
    """Tells viewers, and the bag, what the loop sees and decides."""

    def snapshot(self, observation: Observation) -> None: ...

    def option(self, task: str, option: Option, stamp_s: float) -> None: ...

    def verdict(self, attempt: Attempt) -> None: ...


@dataclass(frozen=True)
class Robot:
    """`clock_lead_s` gives the arm's running total of `TimedDrive.lead_s`. Only `skills` needs `stock`,
    and only a world model `perception`.
    """

    cameras: Cameras
    arm: Arm
    policy: Policy
    planner: Planner
    judge: Judge
    tidier: Tidier
    recorder: Recorder
    announcer: Announcer
    clock_lead_s: Callable[[], float]
    stock: Stock | None = None
    perception: Perception | None = None
    vla: Policy | None = None
    veto: Veto | None = None

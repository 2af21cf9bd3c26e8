"""What the play loop asks of a policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.sensing import ArmState, Observation

LEARNED = "policies/"
"""Begins the name of a trained policy, which stands where a demo's would. No folder has such a name."""
VLA = "outside/vla"
"""Stands there for an outside vision-language-action policy."""


def is_learned(demo: str) -> bool:
    return demo.startswith(LEARNED)


@dataclass(frozen=True, eq=False)
class Option:
    """A motion to offer to the gate, and the demo that it comes from.

    Attributes:
        chunk: All that the policy now means to do.
        waypoints: The hand's (W, 4, 4) poses at the demo's waypoints.
        confidence: The chance that it does the task at the first try.
        pause: The knot at which the arm is to rest while the policy looks again. None to finish the task.
        placed: The x, y and yaw (L, 3) at which it leaves each load.
        is_steered: Whether the policy goes on watching while it runs, and may replace it.
    """

    demo: str
    chunk: Chunk
    waypoints: Array
    confidence: float
    pause: int | None = None
    placed: Array = field(default_factory=lambda: np.empty((0, 3)))
    is_steered: bool = False


@dataclass(frozen=True, eq=False)
class Proposal:
    """The next motion, as options in order of preference, and for each demo without one the reason.

    Attributes:
        change: What is no longer as it was planned for, so that the gate needs the new view.
        setback: Why the policy cannot go on, and has to begin again from home.
    """

    options: Sequence[Option] = ()
    rejections: Mapping[str, str] = field(default_factory=dict)
    change: str = ""
    setback: str = ""


class Policy(Protocol):
    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        """Begin a task. `start` is `base_from_tcp` now. The policy draws only on the named demos.

        Given the `placed` of earlier attempts as `covered`, it sets its load down elsewhere if it can.
        """
        ...

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        """Go on, now that option number `taken` of the last proposal has run to its pause.

        After steering, `taken` is None if the running option is of an earlier proposal.
        """
        ...


@runtime_checkable
class Steering(Policy, Protocol):
    def steer(self, taken: int | None, state: ArmState) -> Proposal:
        """While a steered option runs: any that are to replace it. A change or a setback brakes the arm."""
        ...

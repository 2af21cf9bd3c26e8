"""What the play loop asks of a policy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.sensing import Observation


@dataclass(frozen=True, eq=False)
class Option:
    """A motion to offer to the gate, the demo that it comes from, and the hand's (W, 4, 4) waypoint poses."""

    demo: str
    chunk: Chunk
    waypoints: Array
    confidence: float


@dataclass(frozen=True, eq=False)
class Proposal:
    """The next motion, as options in order of preference, and for each demo without one the reason.

    Unless `done`, the policy is asked again after the motion, with a new observation.
    """

    options: Sequence[Option]
    rejections: Mapping[str, str]
    done: bool = True


class Policy(Protocol):
    def propose(self, task: str, demos: Sequence[str], scene: Observation, start: Array) -> Proposal:
        """`start` is `base_from_tcp` now. The policy draws only on the named demos."""
        ...

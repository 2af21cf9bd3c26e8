"""What perception tells the rest of the robot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from play_core.facts import Fact, Truth
from play_core.geometry.poses import Array
from play_core.sensing import Observation


@dataclass(frozen=True, eq=False)
class Anchor:
    """How the surroundings of one waypoint have moved between the demo and the scene.

    Attributes:
        scene_from_demo: (K, 4, 4) motions that are all as good; several where symmetry allows a choice.
        confidence: From 0 to 1.
        load_m: For a grasp, the (M, 3) points in the scene of what it picks up; empty if not known.
        follows: The earlier waypoint whose motion this one shares, as when an object that was set down is
            picked up again. The other fields then say nothing.
    """

    scene_from_demo: Array = field(default_factory=lambda: np.eye(4)[None])
    confidence: float = 1.0
    load_m: Array = field(default_factory=lambda: np.empty((0, 3)))
    follows: int | None = None


@dataclass(frozen=True, eq=False)
class DemoMatch:
    """An anchor for each of a demo's waypoints or, with none, the reason."""

    demo: str
    anchors: tuple[Anchor, ...] = ()
    rejection: str = ""


class Perception(Protocol):
    """The one holder of the backbone. Planner, judge and warper share it."""

    def locate(self, task: str, demos: Sequence[str], scene: Observation) -> list[DemoMatch]:
        """Find the waypoints of some of a task's demos in a scene."""
        ...

    def read_facts(self, scene: Observation) -> Mapping[Fact, Truth]:
        """Every fact that the tasks name."""
        ...

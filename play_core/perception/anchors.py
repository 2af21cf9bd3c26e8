"""What perception tells the rest of the robot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from play_core.facts import Fact, Truth
from play_core.geometry.poses import Array
from play_core.perception.cloud import Cloud
from play_core.sensing import Observation

TURNS = 12
"""How many ways a round thing is offered turned."""
TURNS_RAD = np.arange(TURNS) * 2 * np.pi / TURNS
NOT_TRIED = "not tried"
"""Begins the rejection of a demo that was passed over for a better one."""


@dataclass(frozen=True, eq=False)
class Anchor:
    """How the surroundings of one contact have moved between the demo and the scene.

    Attributes:
        scene_from_demo: (K, 4, 4) motions that are all as good; several where symmetry allows a choice.
        confidence: The chance that the contact goes as in the demo.
        load_m: For a grasp, the (M, 3) points in the scene of what it picks up; empty if not known.
        load_from_demo: For a grasp, how the load itself has moved, if it will sit otherwise in the hand than
            in the demo. One for each of `scene_from_demo`.
        shape: The surface in the scene by which it can be found again; None if there is none.
        is_stand_in: Whether it is another object than the demo's, of another shape or size.
        room_m: For each of `scene_from_demo`, how far the open hand would be from other things.
        follows: The earlier contact whose motion this one shares, as when an object that was set down is
            picked up again. The other fields then say nothing.
        costs_rad: For each of `scene_from_demo`, how much turning of the wrist is worth it to avoid that one.
    """

    scene_from_demo: Array = field(default_factory=lambda: np.eye(4)[None])
    confidence: float = 1.0
    load_m: Array = field(default_factory=lambda: np.empty((0, 3)))
    load_from_demo: Array | None = None
    shape: Cloud | None = None
    is_stand_in: bool = False
    room_m: Array | None = None
    follows: int | None = None
    costs_rad: Array | None = None

    @property
    def is_round(self) -> bool:
        """Whether it looks the same however it is turned about the vertical."""
        return len(self.scene_from_demo) >= TURNS


def confidence_of(anchors: Sequence[Anchor]) -> float:
    """The chance that all of the contacts go as in the demo."""
    return float(np.prod([anchor.confidence for anchor in anchors]))


@dataclass(frozen=True, eq=False)
class DemoMatch:
    """An anchor for each of a demo's contacts or, with none, the reason.

    The contacts are its waypoints and `visits`, the first and last rows of each.
    """

    demo: str
    anchors: tuple[Anchor, ...] = ()
    rejection: str = ""
    visits: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, eq=False)
class Thing:
    """What the cameras see of something that the tasks name. `load_m` goes along when it is lifted."""

    shape: Cloud
    load_m: Array


class Perception(Protocol):
    """The one holder of the backbone. Planner, judge and warper share it."""

    def locate(
        self, task: str, demos: Sequence[str], scene: Observation, covered: Array | None = None
    ) -> list[DemoMatch]:
        """Find the contacts of some of a task's demos in a scene. `covered` is as in `Policy.propose`."""
        ...

    def read_facts(self, scene: Observation) -> Mapping[Fact, Truth]:
        """Every fact that the tasks name."""
        ...

    def find_things(self, scene: Observation) -> Mapping[str, Thing]:
        """Those of the facts' objects that are in view."""
        ...

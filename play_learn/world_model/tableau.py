"""The latent space's other half, beside the pictures: where each named thing is, and what is held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from play_core.geometry.points import enclosing_circle, thin
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform, turn_about
from play_learn.world_model.start import Start

_POINTS = 1200
_QUIET_M = 0.06


@dataclass(frozen=True, eq=False)
class Body:
    """A thing as it was first seen. `top_m` is the middle of its top."""

    points_m: Array
    top_m: Array
    radius_m: float
    height_m: float

    @staticmethod
    def of(points_m: Array) -> "Body":
        (centre_m, radius_m), (low_m, high_m) = (
            enclosing_circle(points_m),
            np.quantile(points_m[:, 2], (0.01, 0.99)),
        )
        return Body(thin(points_m, _POINTS), np.append(centre_m, high_m), radius_m, high_m - low_m)


@dataclass(frozen=True, eq=False)
class Change:
    """What a step brings about besides what the hand is told. Each array has a row for each thing.

    Attributes:
        holds: Whether the fingers have closed on something.
        rides: Whether it goes along with the hand from now on.
        is_lost: Whether it has tipped, fallen or been hidden, so that it would no longer be recognised.
        is_pressed: Whether the hand or its load has run into something, so that the arm stops.
        risk: The chance that there was of that, in an imagined step.
    """

    width_m: float
    holds: bool
    rides: Array
    shifts_m: Array
    is_lost: Array
    is_pressed: bool = False
    risk: float = 0.0


@dataclass(frozen=True, eq=False)
class Tableau:
    """`bodies` has None for a thing that the start does not show. `motions` take each from there to here."""

    start: Start
    names: Sequence[str]
    bodies: Sequence[Body | None]
    motions: Array
    hand: Array
    step_m: Array
    grasping: bool
    was_grasping: bool
    last: Change

    @staticmethod
    def at(start: Start, names: Sequence[str], opening_m: float) -> "Tableau":
        bodies = [
            Body.of(start.things[name].shape.points_m) if name in start.things else None for name in names
        ]
        none, motions = np.zeros(len(names), bool), np.tile(np.eye(4), (len(names), 1, 1))
        change = Change(opening_m, False, none, np.zeros((len(names), 3)), none)
        return Tableau(start, names, bodies, motions, start.hand, np.zeros(3), False, False, change)

    @property
    def tops_m(self) -> Array:
        pairs = zip(self.motions, self.bodies, strict=True)
        return np.array([transform(motion, body.top_m) if body else np.zeros(3) for motion, body in pairs])

    def points_m(self, row: int) -> Array:
        body = self.bodies[row]
        assert body
        return transform(self.motions[row], body.points_m)

    @property
    def is_quiet(self) -> bool:
        """Whether the hand is open, and too far from every thing to change anything."""
        gaps_m = (
            np.linalg.norm(self.points_m(row) - position_of(self.hand), axis=1).min()
            for row, body in enumerate(self.bodies)
            if body
        )
        return not (self.grasping or self.was_grasping) and min(gaps_m, default=np.inf) > _QUIET_M

    def told(self, hand: Array, grasping: bool) -> "Tableau":
        """The first half of a step: the hand goes there with all that rides on it."""
        motions = np.where(
            self.last.rides[:, None, None], hand @ invert(self.hand) @ self.motions, self.motions
        )
        step_m = position_of(hand) - position_of(self.hand)
        return replace(
            self, motions=motions, hand=hand, step_m=step_m, grasping=grasping, was_grasping=self.grasping
        )

    def changed(self, change: Change) -> "Tableau":
        """The second half. What is let go comes to rest level."""
        motions, tops_m = self.motions.copy(), self.tops_m + change.shifts_m
        for row, body in enumerate(self.bodies):
            if body and not change.rides[row] and (self.last.rides[row] or change.shifts_m[row].any()):
                turn = turn_about(body.top_m, np.arctan2(motions[row, 1, 0], motions[row, 0, 0]))
                motions[row] = make_pose(tops_m[row] - body.top_m) @ turn
        return replace(self, motions=motions, last=change)

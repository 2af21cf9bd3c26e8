"""A scripted motion, built stroke by stroke.

A hand here is five numbers: the fingertips' x, y and z, then a yaw and a pitch. At zero it points down with
its fingers opening along y. Yaw is not wrapped, so it also says which way round the wrist goes.
"""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, position_of
from play_core.motion.chunk import Chunk
from play_rigs.demonstrator.strokes import MEAN_SPEED_M_S, PERIOD_S, stroke_progress

_STRAIGHT_M = 0.12
"""How far above a contact the way down begins. Overlap with the stroke before leaves over 8 cm straight."""
_CARRY_HEIGHT_M = 0.24
_CAREFUL_M_S = 0.12


def hand(position_m: ArrayLike, yaw_rad: float, pitch_rad: float = 0.0) -> Array:
    return np.array([*np.asarray(position_m), yaw_rad, pitch_rad])


def raised(at: Array, by_m: float) -> Array:
    return at + hand((0, 0, by_m), 0)


def poses_of(hands: Array) -> Array:
    """`base_from_tcp` for (N, 5) hands."""
    angles_rad = np.column_stack([np.full(len(hands), np.pi), hands[:, 4], hands[:, 3]])
    return make_pose(hands[:, :3], Rotation.from_euler("xyz", angles_rad))


def yaw_of(pose: Array) -> float:
    return float(np.arctan2(pose[1, 0], pose[0, 0]))


class Route:
    """Begins at home, which must point down, with the fingers open. Each method begins and ends at rest."""

    def __init__(self, home: Array) -> None:
        self._rows = [hand(position_of(home), yaw_of(home))]
        self._grips: list[int] = []

    def glide(self, *corners: Array, speed_m_s: float = MEAN_SPEED_M_S) -> Self:
        moves = np.diff([self._rows[-1], *corners], axis=0)
        lengths_m, turns_rad = (np.linalg.norm(part, axis=1) for part in (moves[:, :3], moves[:, 3:]))
        self._rows.extend(self._rows[-1] + stroke_progress(lengths_m, turns_rad, speed_m_s)[1:] @ moves)
        return self

    def edge(self, *corners: Array) -> Self:
        """Glide slowly, as a person does where it is tight."""
        return self.glide(*corners, speed_m_s=_CAREFUL_M_S)

    def sweep(self, curve: Callable[[float], Array], length_m: float) -> Self:
        """Slowly along a curve, whose argument runs from 0 to 1."""
        self._rows.extend(map(curve, stroke_progress(np.array([length_m]), np.zeros(1), _CAREFUL_M_S)[1:, 0]))
        return self

    def _over(self, to: Array) -> tuple[Array, Array]:
        here = self._rows[-1]
        height_m = max(_CARRY_HEIGHT_M, here[2] + _STRAIGHT_M, to[2] + _STRAIGHT_M)
        return raised(here, height_m - here[2]), raised(to, height_m - to[2])

    def take(self, grasp: Array) -> Self:
        """From home: over the grasp, straight down, and close."""
        self.glide(raised(grasp, max(_CARRY_HEIGHT_M - grasp[2], _STRAIGHT_M)), grasp)
        self._grips.append(len(self._rows) - 1)
        return self

    def carry(self, to: Array) -> Self:
        """Straight up, across, and straight down."""
        return self.glide(*self._over(to), to)

    def leave(self) -> Self:
        """Open, and go straight up and home."""
        self._grips.append(len(self._rows) - 1)
        return self.glide(self._over(self._rows[-1])[0], self._rows[0])

    def chunk(self, load_m: Array) -> Chunk:
        knots, (closed, opened) = np.arange(len(self._rows)), self._grips
        grasping = (knots >= closed) & (knots < opened)
        return Chunk(knots * PERIOD_S, poses_of(np.array(self._rows)), grasping, (load_m,))

"""Where the hand went in a policy's data. The gate keeps a motion safe; these keep it sensible."""

from typing import Self

import numpy as np
from pydantic import NonNegativeFloat

from play_core.files import Section
from play_core.geometry.poses import Array, position_of

_BEYOND_M, _BEYOND_TILT = 0.12, 0.3
_DETOUR, _DETOUR_M = 1.5, 0.3

Vector = tuple[float, float, float]


class Bounds(Section):
    """The least and the most of the hand's position, and of the unit vector along its fingers.

    Attributes:
        longest_m: The longest way from one gripper change to the next.
    """

    positions_m: tuple[Vector, Vector]
    fingers: tuple[Vector, Vector]
    longest_m: NonNegativeFloat

    @classmethod
    def of(cls, hands: Array, lengths_m: Array) -> Self:
        positions_m, fingers = (
            (one.min(axis=0).tolist(), one.max(axis=0).tolist())
            for one in (position_of(hands), hands[:, :3, 2])
        )
        return cls(positions_m=positions_m, fingers=fingers, longest_m=float(lengths_m.max()))

    def hold(self, hands: Array) -> bool:
        """Whether poses stay near them or, if the first is not, get no farther off than that."""
        for values, (low, high), room in (
            (position_of(hands), self.positions_m, _BEYOND_M),
            (hands[:, :3, 2], self.fingers, _BEYOND_TILT),
        ):
            beyond = np.maximum(low - values, values - high)
            if (beyond > np.maximum(beyond[0] + room / 10, room)).any():
                return False
        return True

    def is_astray(self, gone_m: float) -> bool:
        """Whether a hand that has gone so far without a gripper change is lost."""
        return gone_m > _DETOUR * self.longest_m + _DETOUR_M

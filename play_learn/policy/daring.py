"""How a policy explores, when it learns by reinforcement."""

from dataclasses import replace

import numpy as np

from play_core.geometry.poses import Array, make_pose, position_of, turn_about
from play_learn.policy.actions import METRES_A_RADIAN, Action, along_m

_WHIM_M, _WITHIN_M = 0.02, 0.2
_GRASP_M = np.array([0.009, 0.009, 0.002, 0, 0, 0.4 * METRES_A_RADIAN])
_RELEASE_M = np.array([0.03, 0.03, 0.003, 0, 0, 0.3 * METRES_A_RADIAN])


class Daring:
    """For one trial. By its `boldness`, it tries lesser samples too, and grasps and lets go elsewhere.

    The hand strays early in a leg. The policy is not shown that, since it would steer back.
    """

    def __init__(self, rng: np.random.Generator, boldness: float) -> None:
        self._rng, self._boldness, self.seed = rng, boldness, int(rng.integers(2**32))
        self._errors_m = [boldness * rng.normal(0, spread_m) for spread_m in (_GRASP_M, _RELEASE_M)]

    def costs_m(self, count: int) -> Array:
        return self._rng.exponential(self._boldness * _WHIM_M, count)

    def shown_from_real(self, hand: Array, leg: int, gone_m: float) -> Array:
        """The motion that puts the hand and its load where they would be without straying."""
        (error_m,) = self._strayed_m(leg, np.array([gone_m]))
        return np.asarray(
            make_pose(-error_m[:3]) @ turn_about(position_of(hand), -error_m[5] / METRES_A_RADIAN)
        )

    def bent(self, action: Action, hand: Array, leg: int, gone_m: float) -> Action:
        """For the real hand, of an action for the one that was shown."""
        errors_m = self._strayed_m(leg, gone_m + along_m(action.offsets))
        return replace(action, start=hand, offsets=action.offsets + errors_m - errors_m[0])

    def _strayed_m(self, leg: int, gone_m: Array) -> Array:
        error_m = self._errors_m[leg] if leg < len(self._errors_m) else np.zeros(6)
        return np.outer(np.minimum(gone_m / _WITHIN_M, 1), error_m)

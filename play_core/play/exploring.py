"""Spoils an attempt on purpose, to gather misses, slips and misplacements. The gate still checks it all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from play_core.geometry.poses import Array, position_of
from play_core.policy import Option, Policy, Proposal
from play_core.sensing import ArmState, Observation

WHIMS = ("a grasp off its mark", "a slip", "a release off its mark")

_GRASP_ASIDE_M, _GRASP_ABOVE_M = (0.0, 0.03), (0.01, 0.05)
_RELEASE_ASIDE_M, _RELEASE_ABOVE_M = (0.04, 0.16), (0.0, 0.02)
_SLIP_AFTER_M = (0.01, 0.05)
_BLEND_M = 0.15


class Exploring:
    """Implements `Policy` for one attempt. If the gate refuses a spoilt option, the sound one runs."""

    def __init__(self, policy: Policy, rng: np.random.Generator) -> None:
        self._policy, self.whim = policy, WHIMS[rng.integers(len(WHIMS))]
        is_grasp, bearing_rad = self.whim == WHIMS[0], rng.uniform(-np.pi, np.pi)
        aside_m = rng.uniform(*(_GRASP_ASIDE_M if is_grasp else _RELEASE_ASIDE_M))
        above_m = rng.uniform(*(_GRASP_ABOVE_M if is_grasp else _RELEASE_ABOVE_M))
        self._offset_m = np.array([aside_m * np.cos(bearing_rad), aside_m * np.sin(bearing_rad), above_m])
        self._slip_m = rng.uniform(*_SLIP_AFTER_M)
        self._origins: list[int] = []

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        return self._spoilt(self._policy.propose(task, demos, scene, start, covered))

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        return self._spoilt(
            self._policy.proceed(None if taken is None else self._origins[taken], scene, state)
        )

    def _spoilt(self, proposal: Proposal) -> Proposal:
        sound = list(enumerate(proposal.options))
        spoilt = [(number, one) for number, option in sound if (one := self._spoil(option))]
        self._origins = [number for number, _ in (*spoilt, *sound)]
        return replace(proposal, options=[option for _, option in (*spoilt, *sound)])

    def _spoil(self, option: Option) -> Option | None:
        """None unless it comes to the contact that the whim is about before its pause."""
        chunk, grasping = option.chunk, option.chunk.until(option.pause).grasping
        knots = (
            np.flatnonzero((grasping[1:] != grasping[:-1]) & (grasping[1:] == (self.whim != WHIMS[2]))) + 1
        )
        if not len(knots):
            return None
        steps_m = np.linalg.norm(np.diff(position_of(chunk.base_from_tcp), axis=0), axis=1)
        beyond_m = (gone_m := np.append(0.0, steps_m.cumsum())) - gone_m[knots[0]]
        if self.whim == WHIMS[1]:
            cut = chunk.until(min(int(np.searchsorted(beyond_m, self._slip_m)), len(beyond_m) - 1))
            return replace(
                option, chunk=replace(cut, grasping=np.append(cut.grasping[:-1], False)), pause=None
            )
        # The hand is on its way by half of the approach, and so still comes straight in.
        lead_m = min(_BLEND_M, -beyond_m[0]) + 1e-6
        shares = np.interp(beyond_m, [-lead_m, -lead_m / 2, _BLEND_M / 2, _BLEND_M], [0, 1, 1, 0])
        poses = chunk.base_from_tcp.copy()
        poses[:, :3, 3] += np.outer(shares, self._offset_m)
        return replace(option, chunk=replace(chunk, base_from_tcp=poses))

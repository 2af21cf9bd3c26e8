"""Spoils an attempt on purpose, to gather misses, slips, pushes and tips. The gate still checks it all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import (
    Array,
    invert,
    make_pose,
    position_of,
    step_lengths_m,
    transform,
    turn_about,
)
from play_core.motion.chunk import Chunk
from play_core.policy import Option, Policy, Proposal
from play_core.sensing import ArmState, Observation
from play_core.settings import Whim

WHIMS: Mapping[Whim, str] = {
    "miss": "a grasp off its mark",
    "slip": "a slip",
    "stray": "a release off its mark",
    "push": "a push",
    "tip": "a tip",
    "fumble": "a clumsy grasp",
    "press": "a clumsy release",
}


class _Error(NamedTuple):
    """The ranges by which a contact is moved, and the shares of that to offer to the gate in turn."""

    is_grasp: bool
    aside_m: tuple[float, float]
    above_m: tuple[float, float]
    turn_rad: float = 0.0
    shares: tuple[float, ...] = (1.0,)


_ERRORS: Mapping[Whim, _Error] = {
    "miss": _Error(True, (0.0, 0.03), (0.01, 0.05)),
    "stray": _Error(False, (0.04, 0.16), (0.0, 0.02)),
    "fumble": _Error(True, (0.005, 0.03), (-0.012, 0.018), 0.7, (1.0, 0.7, 0.4)),
    "press": _Error(False, (0.0, 0.06), (-0.014, -0.002), 1.6, (1.0, 0.7, 0.4)),
}
_SLIP_AFTER_M, _PUSH_M, _TIP_RAD = (0.01, 0.05), (0.02, 0.1), (0.4, 1.1)
_BLEND_M, _BEHIND_M, _OVER_M = 0.15, 0.022, 0.03
_SPEED_M_S = 0.08


class Exploring:
    """Implements `Policy` for one attempt. If the gate refuses the spoilt options, a sound one runs."""

    def __init__(self, policy: Policy, whims: Sequence[Whim], rng: np.random.Generator) -> None:
        self._policy, self.whim = policy, whims[int(rng.integers(len(whims)))]
        self._error = error = _ERRORS.get(self.whim, _ERRORS["miss"])
        bearing_rad, aside_m, above_m = (
            rng.uniform(*one) for one in ((-np.pi, np.pi), error.aside_m, error.above_m)
        )
        self._offset_m = np.array([aside_m * np.cos(bearing_rad), aside_m * np.sin(bearing_rad), above_m])
        self._slip_m, self._push_m, self._tip_rad = (
            rng.uniform(*one) for one in (_SLIP_AFTER_M, _PUSH_M, _TIP_RAD)
        )
        self._sides, self._turn_rad = rng.permutation([-1, 1]), error.turn_rad * rng.uniform(-1, 1)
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
        spoilt = [(number, one) for number, option in sound for one in self._spoil(option)]
        self._origins = [number for number, _ in (*spoilt, *sound)]
        return replace(proposal, options=[option for _, option in (*spoilt, *sound)])

    def _spoil(self, option: Option) -> list[Option]:
        """None unless it comes to the contact that the whim is about before its pause."""
        chunk, grasping = option.chunk, option.chunk.until(option.pause).grasping
        knots = np.flatnonzero((grasping[1:] != grasping[:-1]) & (grasping[1:] == self._error.is_grasp)) + 1
        if not len(knots):
            return []
        steps_m = step_lengths_m(chunk.base_from_tcp)
        beyond_m = (gone_m := np.append(0.0, steps_m.cumsum())) - gone_m[knots[0]]
        if self.whim in _ERRORS:
            # The hand is on its way by half of the approach, and so still comes straight in.
            lead_m = min(_BLEND_M, -beyond_m[0]) + 1e-6
            shares = np.interp(beyond_m, [-lead_m, -lead_m / 2, _BLEND_M / 2, _BLEND_M], [0, 1, 1, 0])
            return [replace(option, chunk=self._moved(chunk, one * shares)) for one in self._error.shares]
        if self.whim == "slip":
            cut = chunk.until(min(int(np.searchsorted(beyond_m, self._slip_m)), len(beyond_m) - 1))
            chunks = [replace(cut, grasping=np.append(cut.grasping[:-1], False))]
        elif (taken := chunk.until(int(knots[0]))).loads_m and len(taken.loads_m[-1]):
            make = self._push if self.whim == "push" else self._tip
            chunks = [make(taken, side) for side in self._sides]
        else:
            chunks = []
        return [replace(option, chunk=one, pause=None) for one in chunks]

    def _moved(self, chunk: Chunk, shares: Array) -> Chunk:
        poses = chunk.base_from_tcp.copy()
        poses[:, :3, :3] = turn_about(np.zeros(3), shares * self._turn_rad)[:, :3, :3] @ poses[:, :3, :3]
        poses[:, :3, 3] += np.outer(shares, self._offset_m)
        return replace(chunk, base_from_tcp=poses)

    def _push(self, taken: Chunk, side: int) -> Chunk:
        """The fingers shut beside the load, and not on it. The gate is told that it goes along."""
        grasp, load_m = taken.base_from_tcp[-1], taken.loads_m[-1]
        way = side * np.append(grasp[:2, 0], 0.0) / (np.linalg.norm(grasp[:2, 0]) + 1e-6)
        behind = make_pose(way * (((load_m - position_of(grasp)) @ way).min() - _BEHIND_M)) @ grasp
        over = make_pose([0.0, 0.0, load_m[:, 2].max() + _OVER_M - grasp[2, 3]])
        pushed = make_pose(way * (_BEHIND_M + self._push_m)) @ behind
        heights_m = taken.base_from_tcp[:, 2, 3]
        lead = taken.until(int(np.flatnonzero(heights_m >= (over @ grasp)[2, 3]).max(initial=0)))
        stops = [(over @ behind, False), (behind, True), (pushed, False), (over @ pushed, False)]
        return _extended(lead, stops, taken.loads_m)

    def _tip(self, taken: Chunk, side: int) -> Chunk:
        """The load is lifted until it has room to lean, and let go leaning."""
        grasp, load_m = taken.base_from_tcp[-1], taken.loads_m[-1]
        leaning = grasp @ make_pose(np.zeros(3), Rotation.from_euler("y", side * self._tip_rad))
        sunk_m = load_m[:, 2].min() - transform(leaning @ invert(grasp), load_m)[:, 2].min()
        lift = make_pose([0.0, 0.0, max(sunk_m, 0.0) + _OVER_M])
        away = make_pose([0.0, 0.0, 2 * _OVER_M]) @ lift @ leaning
        return _extended(taken, [(lift @ grasp, True), (lift @ leaning, False), (away, False)], taken.loads_m)


def _extended(chunk: Chunk, stops: Sequence[tuple[Array, bool]], loads_m: tuple[Array, ...]) -> Chunk:
    more = Chunk.through([(*stop, _SPEED_M_S) for stop in ((chunk.base_from_tcp[-1], False), *stops)])
    return Chunk(
        np.append(chunk.times_s, chunk.times_s[-1] + more.times_s[1:]),
        np.concatenate([chunk.base_from_tcp, more.base_from_tcp[1:]]),
        np.append(chunk.grasping, more.grasping[1:]),
        loads_m,
    )

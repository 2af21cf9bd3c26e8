"""Many environments on a team's workers, as one that Stable-Baselines3 can learn from."""

from collections.abc import Sequence
from operator import methodcaller
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from play_cli.dexterous.stalls import Make, begin_all, step_all
from play_cli.team.workers import Team, WorkerLost
from play_core.dexterity.hand import Hand
from play_core.dexterity.pilot import spaces_of
from play_core.geometry.poses import Array


class Stable(VecEnv):
    """A lost worker's episodes are cut short, and its successor begins new ones."""

    def __init__(self, team: Team, make: Make, hand: Hand, count: int, seed: int) -> None:
        self._team, self._make, self._rng = team, make, np.random.default_rng(seed)
        self._shares = np.array_split(np.arange(count), min(team.size, count))
        self._attributes: dict[str, Any] = {"render_mode": None}
        super().__init__(count, *spaces_of(hand))

    def reset(self) -> Array:
        self._observations = np.zeros((self.num_envs, *(self.observation_space.shape or ())), np.float32)
        for number in range(len(self._shares)):
            self._begin(number)
        return self.step_wait()[0]

    def step_async(self, actions: Array) -> None:
        for number, rows in enumerate(self._shares):
            self._team.give(number, methodcaller("submit", step_all, self._attributes, actions[rows]))

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        answers = dict[int, Any]()
        while self._team.busy:
            number, answer = self._team.take()
            if isinstance(answer, WorkerLost):
                self._begin(number)
            else:
                answers[number] = answer
        steps = [step for number in sorted(answers) for step in answers[number]]
        for step, before in zip(steps, self._observations, strict=True):
            if step.info.get("TimeLimit.truncated"):
                step.info.setdefault("terminal_observation", before)
        self._observations, rewards, ends = (np.array([step[part] for step in steps]) for part in range(3))
        return self._observations, rewards.astype(np.float32), ends, [step.info for step in steps]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [self._attributes[attr_name]] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._attributes[attr_name] = value

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **named: Any) -> list[Any]:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: Any, indices: Sequence[int] | Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        """The team is its owner's to disband."""

    def _begin(self, number: int) -> None:
        seeds = self._rng.integers(2**31, size=len(self._shares[number])).tolist()
        self._team.give(number, methodcaller("submit", begin_all, self._make, seeds))

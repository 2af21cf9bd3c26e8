"""A worker's share of the environments, which it keeps from step to step. It needs no PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium

from play_core.geometry.poses import Array

Make = Callable[[], gymnasium.Env[Array, Array]]
_environments: list[gymnasium.Env[Array, Array]] = []


class Step(NamedTuple):
    """After an episode's end, `observation` is the next one's first, as Stable-Baselines3 has it."""

    observation: Array
    reward: float
    has_ended: bool
    info: dict[str, Any]


def begin_all(make: Make, seeds: Sequence[int]) -> list[Step]:
    """Makes them anew, which cuts any episodes short."""
    _environments[:] = [make() for _ in seeds]
    firsts = [one.reset(seed=seed)[0] for one, seed in zip(_environments, seeds, strict=True)]
    return [Step(one, 0.0, True, {"TimeLimit.truncated": True}) for one in firsts]


def step_all(attributes: Mapping[str, Any], actions: Array) -> list[Step]:
    steps = []
    for environment, action in zip(_environments, actions, strict=True):
        vars(environment).update(attributes)
        observation, reward, has_ended, is_over, info = environment.step(action)
        if has_ended or is_over:
            info |= {"terminal_observation": observation, "TimeLimit.truncated": is_over}
            observation = environment.reset()[0]
        steps.append(Step(observation, float(reward), has_ended or is_over, info))
    return steps

"""The scripted baseline and demonstrator: the fingers shut once, and the wrist does all the rest."""

import math

import numpy as np

from play_core.dexterity.pilot import GRIP, action_for
from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_rigs.dexterity.environments import AssembleEnv

_GAIN, _TURN_GAIN = 0.6, 0.4
_OVER_M, _THERE_M, _DEEP_M, _LOWEST_M = 0.025, 0.005, 0.025, 0.017
_DESCENT_M, _TRIES_A_DEMO, _WOBBLE = 0.006, 10, 0.15


def scripted_action(env: AssembleEnv) -> Array:
    """It goes by the tracker, as a policy does, and knows the part's height."""
    pilot, joints, seen = env.pilot, env.simulator.joints, env.simulator.seen
    action, height_m = np.zeros(env.action_space.shape or (), np.float32), env.simulator.part.height_m
    if pilot.grip == 0:
        step = np.append(seen[:2, 3], [max(height_m - _DEEP_M, _LOWEST_M), 0, 0, 0]) - joints[:GRIP]
        if math.hypot(*step[:2]) > 3 * _THERE_M:
            step[2] = height_m + _OVER_M - joints[2]
        action[:GRIP], action[GRIP] = action_for(_GAIN * step), np.linalg.norm(step[:3]) < _THERE_M
    elif pilot.grip < 1:
        action[GRIP] = 0.7
    else:
        step = env.goal.error(pilot.part) * np.repeat([_GAIN, _TURN_GAIN], 3)
        # The part's middle is not where the wrist turns.
        step[:3] -= np.cross(step[3:], pilot.part[:3, 3] - joints[:3])
        step[2] = max(step[2], -_DESCENT_M)
        action[:GRIP], action[GRIP] = action_for(step), 1
    return action


def scripted_demos(env: AssembleEnv, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The observations and actions of that many successes. The wrist wobbles, to show corrections."""
    demos: list[list[tuple[Array, Array]]] = []
    for _ in range(_TRIES_A_DEMO * count):
        (observation, info), steps = env.reset(seed=int(rng.integers(2**31))), []
        while "success" not in info:
            steps.append((observation, action := scripted_action(env)))
            wobble = rng.normal(0, _WOBBLE, len(action)) * (np.arange(len(action)) < GRIP)
            observation, *_, info = env.step(action + wobble)
        demos += [steps] * info["success"]
        if len(demos) == count:
            observations, actions = zip(*(step for demo in demos for step in demo), strict=True)
            return np.array(observations), np.array(actions)
    raise PlayError(
        f"the script has made only {len(demos)} of {count} demos; it cannot do this task with this hand"
    )

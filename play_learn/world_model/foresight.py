"""Says how likely a plan is to do its task, before the arm moves."""

import numpy as np

from play_core.geometry.poses import Array, poses_at
from play_core.motion.chunk import Chunk
from play_core.perception.anchors import Perception
from play_core.sensing import Observation
from play_learn.world_model.checkpoint import World
from play_learn.world_model.imagining import Imagination
from play_learn.world_model.start import Start

GRIP_S = 0.6
"""About how long the hand rests while its fingers move."""
_ROLLOUTS = 8


class WorldForesight:
    """It goes by the mean reward of a few rollouts of the dynamics."""

    def __init__(self, world: World, perception: Perception) -> None:
        self._world, self._perception = world, perception
        self._last: tuple[Observation, Start] | None = None

    def veto(self, least_chance: float, task: str, scene: Observation, plan: Chunk) -> str:
        if (chance := self.chance(task, scene, plan)) is None or chance >= least_chance:
            return ""
        return f"the world model gives it a chance of only {chance:.2f}"

    def chance(self, task: str, scene: Observation, plan: Chunk) -> float | None:
        """That the plan does the task, from home in that scene; None if it cannot say."""
        if task not in self._world.tasks:
            return None
        if not self._last or self._last[0] is not scene:
            things = self._perception.find_things(scene)
            self._last = scene, Start.of(scene, things, plan.base_from_tcp[0], (), {})
        if any(fact.thing not in self._last[1].things for fact in self._world.tasks[task].gives):
            return None
        return chance_of(self._world, task, self._last[1], plan)


def chance_of(world: World, task: str, start: Start, plan: Chunk) -> float:
    """A rollout in which the arm would stop on force counts as a failure."""
    imagination = Imagination(world, 0)
    tableaux, goes_on = [imagination.first(start)] * _ROLLOUTS, np.ones(_ROLLOUTS, bool)
    for hand, grasping in zip(*_commands(plan, world.card.settings.rate_hz), strict=True):
        tableaux = imagination.step(tableaux, hand, bool(grasping))
        goes_on &= [not one.last.is_pressed for one in tableaux]
    return float(np.mean(goes_on * imagination.reward(task, tableaux)))


def _commands(plan: Chunk, rate_hz: int) -> tuple[Array, Array]:
    """Evenly timed, with a rest wherever the fingers move."""
    knots = np.flatnonzero(np.diff(plan.grasping, prepend=False))
    hands, grasping, begin = [], [], 0
    for end in (*knots, len(plan.times_s) - 1):
        times_s = np.arange(plan.times_s[begin], plan.times_s[end], 1 / rate_hz)
        rest = round(GRIP_S * rate_hz) + 1
        hands += [*poses_at(times_s, plan.times_s, plan.base_from_tcp), *[plan.base_from_tcp[end]] * rest]
        grasping += [plan.grasping[begin]] * len(times_s) + [plan.grasping[end]] * rest
        begin = end
    return np.array(hands), np.array(grasping)

"""One trial of a trained policy inside a world model, from one of the model's first views."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from play_core.errors import BadInput
from play_core.motion.arm import GatedArm
from play_core.motion.kinematics import Kinematics
from play_core.motion.settings import SafetySettings
from play_core.perception.anchors import Thing
from play_core.play.performance import Performance
from play_core.policy import LEARNED
from play_core.sensing import Observation
from play_learn.policy.acting import LearnedPolicy
from play_learn.policy.card import Card
from play_learn.policy.episodes import Episode
from play_learn.policy.lessons import Lesson, Tracking, lesson_from
from play_learn.policy.network import Network
from play_learn.policy.tracking import Tracker
from play_learn.world_model.checkpoint import World
from play_learn.world_model.imagining import Imagination
from play_learn.world_model.rig import ImaginedRig

_AT_HOME_M = 0.03


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """`reward` is the learned one, from 0 to 1. There is a `lesson` if it explored, and the hand moved."""

    task: str
    number: int
    reward: float
    notes: tuple[str, ...]
    lesson: Lesson | None

    @property
    def is_success(self) -> bool:
        return self.reward > 0.5


@dataclass(frozen=True)
class _Found:
    things: Mapping[str, Thing]

    def find_things(self, scene: Observation) -> Mapping[str, Thing]:
        return self.things


class _Arm(GatedArm):
    """Imagined views have no depth, so the gate keeps the first."""

    def set_scene(self, observation: Observation) -> None:
        if observation.has_depth:
            super().set_scene(observation)


def tasks_of(policy: Card, world: World) -> list[str]:
    """The world's tasks that the policy was trained on. Raises BadInput if the two do not fit."""
    world.require_tasks(())
    for kind in ("cameras", "things"):
        if lacking := [name for name in getattr(policy, kind) if name not in getattr(world.card, kind)]:
            known = ", ".join(getattr(world.card, kind))
            raise BadInput(f"{world.folder}: has the {kind} {known}, and the policy needs {lacking[0]}")
    known_tasks = [
        name for name, task in world.tasks.items() if policy.number_of(name, task.instruction) is not None
    ]
    if not known_tasks:
        raise BadInput(f"{world.folder}: knows {', '.join(world.tasks)}, and the policy none of them")
    return known_tasks


def rehearse(
    world: World,
    policy: tuple[Card, Network],
    arm: tuple[Kinematics, SafetySettings],
    trial: tuple[str, int],
    seed: int,
    explores: bool = False,
) -> Rehearsal:
    """The start depends on the task and the number alone. Raises BadInput."""
    (task, number), (card, network), (kinematics, safety) = trial, policy, arm
    start, seed = world.start(task, number), zlib.crc32(f"{task}/{number}/{seed}".encode())
    rig = ImaginedRig(imagination := Imagination(world, seed), start, kinematics, paints=bool(card.cameras))
    if np.linalg.norm(rig.state().base_from_tcp[:3, 3] - start.hand[:3, 3]) > _AT_HOME_M:
        raise BadInput(f"{world.folder}: was trained on an arm with another home; give its rig file as --rig")
    # No camera follows the things, since only the policy's own hand moves them.
    acting = LearnedPolicy(
        card, network, world.tasks, _Found(start.things), start.shots, safety.empty_width_m,
        np.random.default_rng(seed) if explores else None,
    )  # fmt: skip
    rig.on_frames, gated = acting.see, _Arm(rig, kinematics, safety)
    gated.set_scene(start.scene)
    (performance := Performance(rig, gated, acting, task, 0)).run([[LEARNED + "given"]], start.scene)
    reward = float(imagination.reward(task, rig.tableaux[-1:])[0])
    lesson = None
    if explores and performance.demo:
        own = card.tasks[card.number_of(task, world.tasks[task].instruction) or 0]
        episode = Episode(*own, reward > 0.5, rig.motion, None, None)
        tracking = Tracking(Tracker(start.things, Observation({}), ()), card.things)
        with suppress(BadInput):
            lesson = lesson_from(episode, safety.empty_width_m, tracking)
    notes = performance.mishaps if performance.demo else performance.rejections.values()
    return Rehearsal(task, number, reward, tuple(notes), lesson)

"""One trial of a trained policy inside a world model, from one of the model's first views."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import transform
from play_core.motion.arm import GatedArm
from play_core.motion.kinematics import Kinematics
from play_core.motion.settings import SafetySettings
from play_core.perception.anchors import Thing
from play_core.play.performance import Performance
from play_core.policy import LEARNED
from play_core.sensing import Observation
from play_learn.policy.acting import LearnedPolicy
from play_learn.policy.card import Card
from play_learn.policy.daring import Daring
from play_learn.policy.episodes import Episode
from play_learn.policy.lessons import Lesson, Tracking, lesson_from
from play_learn.policy.network import Network
from play_learn.policy.tracking import Tracker
from play_learn.world_model.checkpoint import World
from play_learn.world_model.imagining import Imagination
from play_learn.world_model.layouts import laid_out
from play_learn.world_model.rig import ImaginedRig
from play_learn.world_model.tableau import Tableau

_AT_HOME_M, _LIFT_M = 0.03, 0.005
_OTHER_STARTS = 5
_MOST_RISK = 0.2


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
        pass

    def lay_out(self, first: Tableau) -> None:
        super().set_scene(first.start.scene)
        assert self._scene
        owners = first.start.owners_of(points_m := self._scene.points_m.copy())
        for row, name in enumerate(first.start.things):
            points_m[owners == row] = transform(
                first.motions[first.names.index(name)], points_m[owners == row]
            )
        self._scene = replace(self._scene, points_m=points_m)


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
    boldness: float | None = None,
) -> Rehearsal:
    """The start depends on the task and the number alone. With a `boldness` it explores. Raises BadInput."""
    (task, number), (card, network), (kinematics, safety) = trial, policy, arm
    imagination = Imagination(world, seed := zlib.crc32(f"{task}/{number}/{seed}/{boldness}".encode()))
    first = _first(imagination, task, number)
    start, things = first.start, _things_in(first)
    rig = ImaginedRig(imagination, first, kinematics, paints=bool(card.cameras))
    if np.linalg.norm(rig.state().base_from_tcp[:3, 3] - start.hand[:3, 3]) > _AT_HOME_M:
        raise BadInput(f"{world.folder}: was trained on an arm with another home; give its rig file as --rig")
    # No camera follows the things, since only the policy's own hand moves them.
    acting = LearnedPolicy(
        card, network, world.tasks, _Found(things), start.shots, safety.empty_width_m,
        None if boldness is None else Daring(np.random.default_rng(seed), boldness),
    )  # fmt: skip
    rig.on_frames, gated = acting.see, _Arm(rig, kinematics, safety)
    gated.lay_out(first)
    scene = rig.observe() if card.cameras else start.scene
    (performance := Performance(rig, gated, acting, task, 0)).run([[LEARNED + "given"]], scene)
    reward = float(imagination.reward(task, rig.tableaux[-1:])[0])
    lesson = None
    if boldness is not None and performance.demo:
        own = card.tasks[card.number_of(task, world.tasks[task].instruction) or 0]
        episode = Episode(*own, reward > 0.5, rig.motion, None, None)
        tracking = Tracking(Tracker(things, Observation({}), ()), card.things)
        with suppress(BadInput):
            lesson = _without_luck(lesson_from(episode, safety.empty_width_m, tracking), rig.tableaux)
    notes = performance.mishaps if performance.demo else performance.rejections.values()
    return Rehearsal(task, number, reward, tuple(notes), lesson)


def _first(imagination: Imagination, task: str, number: int) -> Tableau:
    world, rng = imagination.world, np.random.default_rng(zlib.crc32(f"{task}/{number}".encode()))
    peers, others = (
        [world.start(str(name), int(rng.integers(2**30))) for name in rng.choice(names, _OTHER_STARTS)]
        for names in ([task], [*world.tasks])
    )
    needed = {name for fact in (*world.tasks[task].needs, *world.tasks[task].gives) for name in fact}
    return laid_out(imagination.first(world.start(task, number)), needed, peers, others, rng)


def _without_luck(lesson: Lesson, tableaux: Sequence[Tableau]) -> Lesson:
    """A grasp or a release that might well have stopped the arm is no example."""
    safe = np.array([1 - one.last.risk for one in tableaux])
    is_lifted = np.logical_or.accumulate([one.last.holds and one.step_m[2] > _LIFT_M for one in tableaux])
    is_grasp_safe, is_rest_safe = (bool(safe[own].prod() > 1 - _MOST_RISK) for own in (~is_lifted, is_lifted))
    succeeded = lesson.succeeded and is_grasp_safe and is_rest_safe
    return replace(lesson, succeeded=succeeded, holds=lesson.holds & is_grasp_safe)


def _things_in(first: Tableau) -> dict[str, Thing]:
    motions = dict(zip(first.names, first.motions, strict=True))
    return {
        name: Thing(thing.shape.moved(motions[name]), transform(motions[name], thing.load_m))
        for name, thing in first.start.things.items()
    }

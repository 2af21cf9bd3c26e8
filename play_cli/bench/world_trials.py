"""The jobs of `bench world` that test a trained model: on plans, on held-out video, and on policies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from play_cli.bench.stages import Record
from play_cli.evaluate.imagined import Theatre
from play_cli.evaluate.trial import Examination, run_trial, stage_of
from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.motion.arm import GatedArm
from play_core.perception.backbone import Backbone
from play_core.play.choice import in_batches
from play_core.play.exploring import WHIMS, Exploring
from play_core.play.performance import Performance
from play_core.policy import Option, Policy, Proposal
from play_core.sensing import Observation
from play_core.settings import Whim
from play_core.warping.policy import WarpPolicy
from play_learn.policy.lessons import perceiver_of
from play_learn.world_model.checkpoint import World
from play_learn.world_model.foresight import WorldForesight
from play_learn.world_model.guide import Guide
from play_learn.world_model.imagining import Imagination
from play_learn.world_model.reels import Lens, Reel, reel_of
from play_learn.world_model.scores import dinov2_distance, errors_of, ssim
from play_learn.world_model.screening import seconds_ahead, write_film
from play_learn.world_model.sources import Source

WHIM_MIX: Sequence[Whim] = (*WHIMS, "miss", "stray", "fumble", "fumble", "press", "press")
"""The finer the error, the more examples it takes to learn what comes of it."""
_SPOILT_SHARE, _EMBEDDED_EVERY = 0.7, 4
_opened, _backbone = cache(World.open), cache(Backbone)


class _Blind(WarpPolicy):
    """Never looks again, so that the whole of what it does is known before it moves."""

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        proposal = super().propose(task, demos, scene, start, covered)
        return replace(proposal, options=[replace(one, pause=None) for one in proposal.options])


def try_plan(examination: Examination, worlds: Mapping[str, Path], trial: tuple[str, int]) -> Record:
    """Each model's chance for a plan, from the first view alone; and the referee's verdict on running it."""
    stage, settings, name = stage_of(examination, trial), examination.settings, trial[0]
    tasks, perceiver = perceiver_of(examination.tasks, settings.perception)
    policy: Policy = _Blind(tasks, perceiver, settings.perception.recipe)
    whim, ran = "", list[Option]()
    if stage.rng.random() < _SPOILT_SHARE:
        policy = exploring = Exploring(policy, WHIM_MIX, stage.rng)
        whim = exploring.whim
    arm, first = GatedArm(stage.rig, stage.kinematics, examination.rig.safety), stage.rig.observe()
    arm.set_scene(first)
    performance = Performance(
        stage.rig, arm, policy, name, 0, on_option=lambda option, stamp_s: ran.append(option)
    )
    batches = in_batches(stage.rng.permutation(list(tasks[name].demos)).tolist(), settings.play.top_demos)
    faults = stage.faults(lambda: performance.run(batches, first))
    chances = {
        model: WorldForesight(_opened(folder), perceiver).chance(name, first, ran[0].chunk)
        for model, folder in worlds.items()
        if ran
    }
    return {
        "success": not faults,
        "whim": whim,
        "chances": chances,
        "reason": "; ".join([*faults, *performance.mishaps]),
    }


def watch(lens: Lens, worlds: Mapping[str, Path], films: Path, pair: tuple[Source, Source]) -> Record:
    """How each model predicts the first episode; and the first model too, when told the other's actions."""
    try:
        reel, other = (reel_of(lens, source) for source in pair)
    except BadInput:
        return {}
    scores, backbone = {}, _backbone(lens.perception.backbone, lens.perception.device)

    def scored(seconds: list[tuple[Array, Array, Array]]) -> Record:
        guess, real, last = map(np.array, zip(*seconds, strict=True))
        distance = dinov2_distance(backbone, guess[1::_EMBEDDED_EVERY], real[1::_EMBEDDED_EVERY])
        return {
            "errors": errors_of(guess, real, last).tolist(),
            "ssim": ssim(guess, real),
            "dinov2_distance": distance,
        }

    for name, folder in worlds.items():
        staged = (imagination := Imagination(_opened(folder), 0)).staged(reel)
        scores[name] = scored(seconds := list(seconds_ahead(imagination, reel, *staged)))
        if len(scores) == 1:
            scores["repeating"] = scored([(last, real, last) for _, real, last in seconds])
            ahead = imagination.world.card.settings.rate_hz
            guided = zip(staged[0][ahead::ahead], seconds, strict=True)
            scores["guide"] = scored([(guide, real, last) for guide, (_, real, last) in guided])
            scores["shuffled"] = scored(list(_misled(imagination, reel, other)))
            films.mkdir(parents=True, exist_ok=True)
            write_film(films / f"{pair[0].path.name}.mp4", imagination, reel, *staged)
    return scores


def _misled(imagination: Imagination, reel: Reel, other: Reel) -> Iterator[tuple[Array, Array, Array]]:
    """As `seconds_ahead`, but with the commands of any second of the other episode for that to come."""
    assert reel.story
    own, theirs, ahead = reel.motion, other.motion, imagination.world.card.settings.rate_hz
    tableaux = imagination.follow(imagination.first(reel.story.start), own.targets, own.grasping)
    guide, rng = Guide(reel.story.start, imagination.world.card.size), np.random.default_rng(len(tableaux))
    history = imagination.world.card.settings.history
    for row in range(0, len(tableaux) - ahead, ahead):
        rows, first = rng.integers(len(theirs.targets) - ahead) + np.arange(ahead), max(row + 1 - history, 0)
        misled = imagination.follow(tableaux[row], theirs.targets[rows], theirs.grasping[rows])
        conditions = imagination.conditions(guide, [*tableaux[first : row + 1], *misled])
        *_, imagined = imagination.film(reel.frames[first : row + 1], *conditions)
        yield imagined[-1], reel.frames[row + ahead], reel.frames[row]


def try_policies(examination: Examination, policies: Mapping[str, Path], trial: tuple[str, int]) -> Record:
    """Each one's true success, one after another, so that the things are matched once."""
    return {
        name: run_trial(replace(examination, checkpoint=one), trial)["success"]
        for name, one in policies.items()
    }


def imagine_policies(theatre: Theatre, policies: Mapping[str, Path], trial: tuple[str, int]) -> Record:
    return {name: theatre.run(one, trial).is_success for name, one in policies.items()}

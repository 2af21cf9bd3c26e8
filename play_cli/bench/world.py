"""`bench world`: a world model's video, its foresight, its ranking of policies, and learning inside it."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from play_cli.bench import learn_data, world_trials
from play_cli.bench.learn_data import Arm
from play_cli.bench.stages import (
    LONGEST_TRAINING_S,
    Record,
    clocked,
    minutes_in,
    play_key,
    run_stage,
    stage_key,
)
from play_cli.evaluate.imagined import Theatre
from play_cli.evaluate.trial import Examination
from play_cli.rates import gain_figures
from play_cli.train.preparing import as_played, study_all
from play_cli.train.rl import reinforce
from play_cli.train.world import fit_world, size_of
from play_core.demos.task import read_tasks
from play_core.importing.recording import Hints
from play_core.play.attempt import Result
from play_core.resources import cache_dir
from play_core.settings import WorldSettings, load_settings
from play_core.store.selection import BagFinder
from play_core.store.session import Session
from play_learn.world_model.card import STEPS
from play_learn.world_model.checkpoint import World
from play_learn.world_model.reels import Lens, is_studied, reel_of
from play_learn.world_model.scores import psnr_figures
from play_learn.world_model.sources import Source, find_sources
from play_nodes.terminal import meter
from play_rigs.rig_file import SimulatedRigFile, load_rig
from play_rigs.workers import core_count


class _Size(NamedTuple):
    """`plans`, `trials`, `imagined`, `rl_trials` and `rollouts` are of each task."""

    attempts: int
    held_out: int
    plans: int
    trials: int
    imagined: int
    rl_trials: int
    rounds: int
    rollouts: int
    policy_steps: int


_FULL, _QUICK = _Size(480, 24, 40, 12, 16, 20, 6, 20, 3000), _Size(3, 0, 1, 0, 0, 0, 0, 0, 0)
_RECORDING = {"width": 160, "height": 120, "frame_rate_hz": 5}
# That these fail is plain from the plan, which never comes near its goal.
_ABANDONING = ("slip", "push", "tip")
_EXPLORE, _SPARE = 0.75, 1.05
_WEAK, _IMPROVED = "1_demo", "improved"
_SOURCES = (
    "play_core", "play_rigs", "play_learn", "play_cli.evaluate", "play_cli.train",
    f"{__name__}_trials", __name__,
)  # fmt: skip


def measure(seed: int, quick: bool, workers: int | None = None, config: Path | None = None) -> dict[str, Any]:
    settings, rig, workers = load_settings(config), load_rig("mujoco"), workers or core_count()
    assert isinstance(rig, SimulatedRigFile)
    size, tasks = _QUICK if quick else _FULL, learn_data.scripted(rig)
    data = cache_dir() / "bench" / "world_data" / play_key(seed, quick, "play_cli.team")
    with clocked(data):
        sessions = _collect(data, seed, size, workers)
    key = stage_key(seed, [settings.model_dump_json(), str(data)], _SOURCES)
    folder = cache_dir() / "bench" / "world_models" / key
    examination = Examination(folder / "policies", tasks, rig, settings, seed)
    own = settings.world.model_copy(update=dict.fromkeys(STEPS.values(), 10) if quick else {})
    sources = {name: find_sources([one], BagFinder(), Hints(), own.rate_hz) for name, one in sessions.items()}
    perception = as_played([sessions["play"]], settings.perception, bool(config))[0]
    lens = Lens(tasks, perception, rig.safety.empty_width_m, own.rate_hz, size_of(sources["play"], own))

    with clocked(folder):
        worlds = _train_worlds(folder, key, sources, lens, own, workers)
    names = list(World.open(worlds["play"]).tasks)[:1] if quick else list(read_tasks(tasks))
    with clocked(folder):
        plans = [(task, number) for number in range(size.plans) for task in names]
        tried = run_stage(
            "world_plans", key, partial(world_trials.try_plan, examination, worlds), plans, workers
        )
    with clocked(folder):
        held = sources.get("held_out", sources["play"])
        filmed = {name: one for name, one in worlds.items() if name != "demos"}
        watch = partial(world_trials.watch, lens, filmed, folder / "videos")
        watched = run_stage(
            "world_videos", key, watch, list(zip(held, [*held[1:], held[0]], strict=True)), workers
        )
    figures: dict[str, Any] = {
        f"episodes_{name}": World.open(one).card.episodes for name, one in worlds.items()
    }
    figures |= _video_figures([one for one in watched if one]) | _failure_figures(tried, "")
    figures |= _failure_figures([one for one in tried if one["whim"] not in _ABANDONING], "_aimed")
    if not quick:
        with clocked(folder):
            figures |= _policy_figures(examination, key, sessions["plain"], worlds["play"], workers)
    minutes = {
        "minutes": round(minutes_in(data) + minutes_in(folder), 1),
        "minutes_of_play": minutes_in(data),
    }
    return figures | minutes | {"models": str(folder)}


def _collect(data: Path, seed: int, size: _Size, workers: int) -> dict[str, Path]:
    """The plain session makes up for the failures of the first. Some of its own attempts fail too."""

    def play(name: str, number: int, attempts: int, explore: float) -> Session:
        (file := data / f"{name}.yaml").write_text(
            json.dumps(
                {"play": {"explore": explore, "whims": world_trials.WHIM_MIX}, "recording": _RECORDING}
            )
        )
        return learn_data.collect(data / name, seed + 100 * number, attempts, workers, f"--config={file}")

    sessions = [play("play", 0, size.attempts, _EXPLORE)]
    if size.held_out:
        failures = sum(one.result != Result.SUCCESS for one in sessions[0].attempts())
        sessions += [
            play("plain", 1, round(_SPARE * failures), 0.0),
            play("held_out", 2, size.held_out, _EXPLORE),
        ]
    return {one.folder.name: one.folder for one in sessions}


def _train_worlds(
    folder: Path,
    key: str,
    found: Mapping[str, Sequence[Source]],
    lens: Lens,
    settings: WorldSettings,
    workers: int,
) -> dict[str, Path]:
    every = [source for own in found.values() for source in own]
    with meter() as shown:
        left_out = study_all(every, partial(reel_of, lens), partial(is_studied, lens), workers, shown)
    play = [one for one in found["play"] if one not in left_out]
    jobs = {"play": (play, settings)}
    if "plain" in found:
        demos = [
            one for one in (*play, *found["plain"]) if one not in left_out and reel_of(lens, one).succeeded
        ]
        jobs |= {
            "uniform": (play, settings.model_copy(update={"curriculum": False})),
            "fifth": (play[: len(play) // 5], settings),
            "demos": (demos[: len(play)], settings),
        }
    run_stage(
        "world_training",
        key,
        partial(_train, folder, lens, jobs),
        [*jobs],
        workers,
        deadline_s=LONGEST_TRAINING_S,
    )
    return {name: folder / name for name in jobs}


def _train(
    folder: Path, lens: Lens, jobs: Mapping[str, tuple[list[Source], WorldSettings]], name: str
) -> Record:
    """No figure needs the pictures of the model of successes."""
    sources, settings = jobs[name]
    return (
        fit_world(sources, lens, settings, folder / name, 1, parts=["dynamics"] if name == "demos" else STEPS)
        or {}
    )


def _video_figures(records: Sequence[Record]) -> dict[str, Any]:
    figures = dict[str, Any]()
    for name in records[0]:
        own, suffix = [one[name] for one in records], "" if name == "play" else f"_{name}"
        psnr = psnr_figures(np.sum([one["errors"] for one in own], axis=0))
        figures |= {f"{key}{suffix}": psnr[key] for key in ("psnr_db", "psnr_gain_db")}
        figures |= {
            f"{key}{suffix}": float(np.mean([one[key] for one in own])) for key in ("ssim", "dinov2_distance")
        }
    return figures


def _failure_figures(records: Sequence[Record], suffix: str) -> dict[str, Any]:
    """Of the plans that were run. A model that cannot say is taken to expect success, as in play."""
    ran = [one for one in records if one["chances"]]
    truths = np.array([one["success"] for one in ran], bool)
    figures: dict[str, Any] = {f"plans{suffix}": len(ran), f"failed_plans{suffix}": int(np.sum(~truths))}
    for name in ran[0]["chances"] if ran else ():
        is_right = (
            np.array([(chance := one["chances"][name]) is None or chance > 0.5 for one in ran]) == truths
        )
        kinds = [is_right[truths == truth] for truth in set(truths)]
        accuracy = float(np.mean([one.mean() for one in kinds]))
        spread = 1.96 * np.sqrt(sum(one.var() / len(one) for one in kinds)) / len(kinds)
        interval = np.clip([accuracy - spread, accuracy + spread], 0, 1).round(4).tolist()
        figures |= {(key := f"failure_accuracy_{name}{suffix}"): accuracy, f"{key}_interval": interval}
    return figures


def _policy_figures(
    examination: Examination, key: str, plain: Path, world: Path, workers: int
) -> dict[str, Any]:
    """The policies differ in their data and in their length of training."""
    names, size = list(read_tasks(examination.tasks)), _FULL

    def steps(share: float = 1.0) -> str:
        return json.dumps({"steps": round(share * size.policy_steps)})

    def starts(each: int, first: int = 0) -> list[tuple[str, int]]:
        return [(task, number) for number in range(first, first + each) for task in names]

    arms = {
        **{
            f"{count}_attempts": Arm(plain, count, learning=steps(share))
            for count, share in ((200, 3), (50, 2))
        },
        "10_demos": Arm(examination.tasks, learning=steps(2)),
        "3_demos": Arm(examination.tasks, learning=steps(), demos=3),
        _WEAK: Arm(examination.tasks, learning=steps(), demos=1),
        **{
            f"{round(share * size.policy_steps)}_steps": Arm(examination.tasks, learning=steps(share))
            for share in (0.3, 0.1)
        },
    }
    learn_data.train_arms(examination, arms, key, workers)
    policies, theatre = (
        {name: examination.checkpoint / name for name in arms},
        Theatre(world, "mujoco", examination.seed),
    )
    true = run_stage(
        "world_truth",
        key,
        partial(world_trials.try_policies, examination, policies),
        starts(size.trials),
        workers,
    )
    imagine = partial(world_trials.imagine_policies, theatre, policies)
    imagined = run_stage("world_ranking", key, imagine, starts(size.imagined), workers)
    rates = {
        name: [float(np.mean([one[name] for one in own])) for own in (true, imagined)] for name in policies
    }

    pair = {_WEAK: policies[_WEAK], _IMPROVED: examination.checkpoint / _IMPROVED}
    summary = reinforce(
        pair[_WEAK], theatre, pair[_IMPROVED], size.rounds, size.rollouts, size.policy_steps, workers
    )
    examine = partial(world_trials.try_policies, examination, pair)
    outcomes = run_stage("world_rl", key, examine, starts(size.rl_trials, size.trials), workers)
    before, after = (np.array([one[name] for one in outcomes], float) for name in pair)
    return {
        "rank_correlation": float(
            np.nan_to_num(stats.spearmanr(*zip(*rates.values(), strict=True)).statistic)
        ),
        "policies": {name: {"true": own[0], "imagined": own[1]} for name, own in rates.items()},
        **gain_figures("rl_gain", after - before),
        "rl_before": float(before.mean()),
        "rl_after": float(after.mean()),
        "rl_imagined_success": summary["imagined_success"],
    }

"""`bench learn`: policies trained on play, on demos and on failures, on the same new starts."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from play_cli.bench import learn_data
from play_cli.bench.learn_data import Arm
from play_cli.bench.stages import Record, clocked, minutes_in, run_stage, stage_key
from play_cli.evaluate.command import figures_of, step_figures
from play_cli.evaluate.trial import Examination, run_trial
from play_cli.rates import gain_figures
from play_core.demos.task import read_tasks
from play_core.resources import cache_dir
from play_core.settings import load_settings
from play_learn.curves import draw_success
from play_rigs.rig_file import SimulatedRigFile, load_rig
from play_rigs.workers import core_count

_TRIALS, _TIMED = 30, 12
_PUSHED = "pushed"
_SOURCES = ("play_core", "play_rigs", "play_learn", "play_cli.evaluate.trial", __name__)


def measure(
    seed: int,
    quick: bool,
    session: Path | None = None,
    trials: int | None = None,
    workers: int | None = None,
    config: Path | None = None,
) -> dict[str, Any]:
    settings, rig, workers = load_settings(config), load_rig("mujoco"), workers or core_count()
    assert isinstance(rig, SimulatedRigFile)
    tasks, arms = learn_data.scripted(rig), learn_data.arms(rig, seed, quick, session, workers)

    key = stage_key(seed, [settings.model_dump_json(), repr(arms)], _SOURCES)
    folder = cache_dir() / "bench" / "learn_policies" / key
    examination = Examination(folder, tasks, rig, settings, seed)
    with clocked(folder):
        trained = learn_data.train_arms(examination, arms, key, workers)

    # A task of which a policy has seen no success counts against it.
    only = {name: [arm.task] if arm.task else list(read_tasks(tasks)) for name, arm in arms.items()}
    only |= {"play": trained[0]["tasks"]} if quick else {}
    starts = [
        (task, number) for number in range(trials or (1 if quick else _TRIALS)) for task in only["play"]
    ]
    with clocked(folder):
        records = run_stage("evaluation", key, partial(_try_all, examination, only), starts, workers)

    figures = _figures(
        arms, {name: [one[name] for one in records if name in one] for name in (*arms, _PUSHED)}
    )
    figures["minutes"] = minutes_in(folder)
    draw_success(folder / "success.png", figures["curve"], _baselines(figures))
    if not quick:
        figures |= run_stage("scaling", key, partial(_scaling, seed), [_TIMED], 1)[0]
    return figures | {"policies": str(folder)}


def _try_all(examination: Examination, tasks: Mapping[str, list[str]], start: tuple[str, int]) -> Record:
    """One policy after another, so that the objects are matched once."""
    each = {
        name: replace(examination, checkpoint=examination.checkpoint / name)
        for name in tasks
        if start[0] in tasks[name]
    }
    each[_PUSHED] = replace(each["play"], is_pushed=True)
    return {name: run_trial(one, start) for name, one in each.items()}


def _scaling(seed: int, each: int) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        one, two = (
            learn_data.attempts_a_second(Path(folder, str(size)), seed, size, each) for size in (1, 2)
        )
    return {"two_workers_over_one": two / one}


def _figures(arms: Mapping[str, Arm], trials: Mapping[str, list[Record]]) -> dict[str, Any]:
    figures, results = dict[str, Any](), {name: figures_of(own) for name, own in trials.items()}
    for name, result in results.items():
        if not name.startswith("play_"):
            key = "success_pushed" if name == _PUSHED else f"success_from_{name}"
            figures |= {key: result["success"], f"{key}_interval": result["success_interval"]}
    if "flawed_play" in results:
        pairs = zip(trials["flawed_play"], trials["flawed_play_successes"], strict=True)
        gains = np.array([helped["success"] - alone["success"] for helped, alone in pairs])
        figures |= gain_figures("gain_from_failures", gains)
        figures["failure_share"] = arms["flawed_play"].failure_share()
    curve = [
        {"attempts": arm.attempts, **{key: results[name][key] for key in ("success", "success_interval")}}
        for name, arm in arms.items()
        if name.startswith("play")
    ]
    return figures | {
        "curve": sorted(curve, key=lambda point: point["attempts"]),
        **step_figures([*trials["play"], *trials[_PUSHED]]),
        "tasks": {
            name: {task: own["successes"] for task, own in one["tasks"].items()}
            for name, one in results.items()
        },
    }


def _baselines(figures: Mapping[str, Any]) -> dict[str, float]:
    labels = {"demos": "Ten demos of each task", "equal_scripted_demos": "A scripted demo for each success"}
    return {
        label: figures[key] for name, label in labels.items() if (key := f"success_from_{name}") in figures
    }

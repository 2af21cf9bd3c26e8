"""`bench skills`: tasks of several steps, after no play, random play and curious play."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from play_cli.bench.learn_data import scripted
from play_cli.bench.skills_trial import Setting, run_chore, run_play
from play_cli.bench.stages import Record, run_stage, stage_key
from play_cli.rates import rate_figures
from play_core.errors import BadInput
from play_core.resources import cache_dir
from play_core.settings import load_settings
from play_rigs.gazebo.install import ensure_gazebo
from play_rigs.rig_file import SimulatedRigFile, load_rig
from play_rigs.trials.errands import CHORES

_ARMS = {"no_play": "", "random_play": "random", "curious_play": "curious"}
_SEEDS, _ATTEMPTS, _QUICK_ATTEMPTS = 3, 100, 3
_TRIES = 2
"""The budget of the headline figures: attempts for each step of a task, which its steps share."""
_SOURCES = ("play_core", "play_rigs", "play_learn.skills", "play_cli.bench.skills_trial")


def measure(seed: int, quick: bool, workers: int | None = None, config: Path | None = None) -> dict[str, Any]:
    settings, rig = load_settings(config), load_rig("mujoco")
    assert isinstance(rig, SimulatedRigFile)
    if settings.skills.tries < _TRIES:
        raise BadInput(
            f"{config}: skills.tries: must be at least {_TRIES}, the budget of the headline figures"
        )
    key = stage_key(seed, [settings.model_dump_json(), str(quick)], _SOURCES)
    setting = Setting(scripted(rig), rig, settings, cache_dir() / "bench" / "skills_libraries" / key)
    seeds, numbers = (
        range(_SEEDS * seed, _SEEDS * seed + (1 if quick else _SEEDS)),
        range(1 if quick else len(CHORES)),
    )
    spells = [(proposals, one) for one in seeds for proposals in _ARMS.values() if proposals]
    playing = partial(run_play, setting, _QUICK_ATTEMPTS if quick else _ATTEMPTS)
    played = run_stage("skills_play", key, playing, spells, workers)

    jobs = {
        arm: [(own, one, number, "mujoco") for one in seeds for number in numbers]
        for arm, own in _ARMS.items()
    }
    if not quick:
        ensure_gazebo()
        jobs |= {
            f"gazebo_{arm}": [(_ARMS[arm], seeds[0], number, "gazebo") for number in numbers]
            for arm in ("no_play", "curious_play")
        }
    every = [job for own in jobs.values() for job in own]
    records = dict(
        zip(every, run_stage("skills_tasks", key, partial(run_chore, setting), every, workers), strict=True)
    )
    figures: dict[str, Any] = {
        "author": settings.vlm.model_name if settings.skills.author == "model" else "search"
    }
    for arm, own in jobs.items():
        figures |= _figures(arm, [(job[2], records[job]) for job in own], settings.skills.tries)
    figures["false_claims"] = sum(one["claimed"] and not one["success"] for one in records.values()) / len(
        records
    )
    figures["play"] = {
        f"{proposals}_{one}": record for (proposals, one), record in zip(spells, played, strict=True)
    }
    return figures | {"libraries": str(setting.folder)}


def _figures(arm: str, records: Sequence[tuple[int, Record]], most_tries: int) -> dict[str, Any]:
    """An agent acts alike under any budget, so the largest tells how each smaller would have ended."""

    def outcomes(tries: int, only_new: bool = False) -> list[bool]:
        return [
            one["success"] and len(one["attempts"]) <= tries * CHORES[number].steps
            for number, one in records
            if CHORES[number].has_new_things or not only_new
        ]

    figures = rate_figures(arm, outcomes(_TRIES))
    figures[f"{arm}_by_tries"] = [sum(outcomes(tries)) / len(records) for tries in range(1, most_tries + 1)]
    return figures | (rate_figures(f"{arm}_new_things", new) if (new := outcomes(_TRIES, True)) else {})

"""`bench learn`: policies trained on play, on demos and on failures, on the same new starts."""

import json
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from play_cli.bench import learn_data
from play_cli.bench.stages import Record, play_key, run_stage, stage_key
from play_cli.evaluate.command import figures_of
from play_cli.evaluate.trial import Examination, run_trial
from play_cli.train.fitting import fit, senses_of, study_all
from play_core.demos.task import read_tasks
from play_core.files import merged
from play_core.importing.recording import Hints
from play_core.play.attempt import Result
from play_core.resources import cache_dir
from play_core.settings import Settings, load_settings
from play_core.store.selection import BagFinder
from play_core.store.session import Session
from play_learn.policy.episodes import EpisodeSource, find_episodes
from play_nodes.terminal import meter
from play_rigs.rig_file import SimulatedRigFile, load_rig
from play_rigs.workers import core_count

_ATTEMPTS, _FLAWED_ATTEMPTS, _TRIALS, _TIMED = 600, 240, 30, 12
_CURVE_SHARES = (0.125, 0.25, 0.5)
_EXPLORING = {"play": {"explore": 0.6}}
_IN_PICTURES = "pineapple_into_bowl"
_SOURCES = ("play_core", "play_rigs", "play_learn", "play_cli.evaluate.trial", __name__)


class _Arm(NamedTuple):
    """One policy: what it is trained on, and how its `learning` settings differ."""

    data: Path
    episodes: int | None = None
    task: str = ""
    learning: str = "{}"

    def sources(self) -> list[EpisodeSource]:
        tasks = [self.task] if self.task else []
        return find_episodes([self.data], BagFinder(), Hints(), tasks)[: self.episodes]

    def settings(self, base: Settings) -> Settings:
        return Settings.model_validate(merged(base.model_dump(), {"learning": json.loads(self.learning)}))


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
    tasks, data = (
        learn_data.scripted(rig),
        cache_dir() / "bench" / "learn_data" / play_key(seed, quick, "play_cli.team"),
    )
    play = (
        Session(session)
        if session
        else learn_data.collect(data / "play", seed, 2 if quick else _ATTEMPTS, workers)
    )
    play.read()
    attempts = [one for one in play.attempts() if one.result in (Result.SUCCESS, Result.FAILURE)]
    arms, flawed = {"play": _Arm(play.folder, len(attempts))}, None
    if quick:
        arms["play"] = arms["play"]._replace(learning='{"steps": 200}')
    else:
        data.mkdir(parents=True, exist_ok=True)
        (exploring := data / "exploring.yaml").write_text(json.dumps(_EXPLORING))
        flawed = learn_data.collect(
            data / "flawed", seed + 100, _FLAWED_ATTEMPTS, workers, f"--config={exploring}"
        )
        successes = sum(one.result == Result.SUCCESS for one in attempts)
        arms = {
            "images": _Arm(play.folder, None, _IN_PICTURES, '{"encoder": "images"}'),
            **arms,
            **{f"play_{share}": _Arm(play.folder, round(share * len(attempts))) for share in _CURVE_SHARES},
            "demos": _Arm(tasks),
            "equal_scripted_demos": _Arm(learn_data.scripted(rig, successes)),
            "flawed_play": _Arm(flawed.folder),
            "flawed_play_successes": _Arm(flawed.folder, learning='{"failures": false}'),
        }

    began_s = time.monotonic()
    key = stage_key(seed, [settings.model_dump_json(), repr(arms)], _SOURCES)
    folder = cache_dir() / "bench" / "learn_policies" / key
    for arm in arms.values():
        with meter() as shown:
            study_all(arm.sources(), senses_of(tasks, arm.settings(settings)), workers, shown)
    train = partial(_train, tasks, settings, folder)
    trained = dict(
        zip(
            arms, run_stage("training", key, train, list(arms.items()), workers, deadline_s=7200), strict=True
        )
    )
    conditions = [(name, False) for name in arms] + [("play", True)]
    jobs = [
        (name, is_pushed, task, number)
        for name, is_pushed in conditions
        for task in (
            [arms[name].task] if arms[name].task else trained[name]["tasks"] if quick else read_tasks(tasks)
        )
        for number in range(trials or (1 if quick else _TRIALS))
    ]
    records = run_stage("evaluation", key, partial(_try, folder, tasks, rig, settings, seed), jobs, workers)
    results = {
        f"{name}{'_pushed' * is_pushed}": figures_of(
            [one for job, one in zip(jobs, records, strict=True) if job[:2] == (name, is_pushed)]
        )
        for name, is_pushed in conditions
    }
    figures = _figures(results, trained) | {"minutes": round((time.monotonic() - began_s) / 60, 1)}
    if flawed:
        results_of = [one.result for one in flawed.attempts()]
        figures["failure_share"] = results_of.count(Result.FAILURE) / len(results_of)
        figures |= run_stage("scaling", key, partial(_scaling, seed), [_TIMED], 1)[0]
    return figures | {"policies": str(folder)}


def _train(tasks: Path, settings: Settings, folder: Path, job: tuple[str, _Arm]) -> Record:
    name, arm = job
    return fit(arm.sources(), tasks, arm.settings(settings), folder / name, 1)


def _try(
    folder: Path,
    tasks: Path,
    rig: SimulatedRigFile,
    settings: Settings,
    seed: int,
    job: tuple[str, bool, str, int],
) -> Record:
    name, is_pushed, task, number = job
    return run_trial(Examination(folder / name, tasks, rig, settings, seed, is_pushed), (task, number))


def _scaling(seed: int, each: int) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        one, two = (
            learn_data.attempts_a_second(Path(folder, str(size)), seed, size, each) for size in (1, 2)
        )
    return {"two_workers_over_one": two / one}


def _figures(results: dict[str, dict[str, Any]], trained: dict[str, Record]) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, result in results.items():
        if not name.startswith("play_0"):
            key = "success_pushed" if name == "play_pushed" else f"success_from_{name}"
            figures |= {key: result["success"], f"{key}_interval": result["success_interval"]}
    if "flawed_play" in results:
        figures["gain_from_failures"] = (
            results["flawed_play"]["success"] - results["flawed_play_successes"]["success"]
        )
    curve = [
        {
            "attempts": trained[name]["episodes"],
            **{key: results[name][key] for key in ("success", "success_interval")},
        }
        for name in trained
        if name.startswith("play")
    ]
    return figures | {
        "curve": sorted(curve, key=lambda point: point["attempts"]),
        **{key: results["play"].get(key) for key in ("step_ms", "slowest_step_ms")},
        "tasks": {
            name: {task: own["successes"] for task, own in one["tasks"].items()}
            for name, one in results.items()
        },
    }

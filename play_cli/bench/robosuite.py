"""robosuite's Stack and NutAssemblySquare, from cameras alone, scored by robosuite's own checks."""

from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from play_cli.bench.stages import Record, run_stage, stage_key
from play_cli.rates import rate_figures
from play_core.demos.demo import read_demo
from play_core.demos.task import Task
from play_core.play.performance import Performance
from play_core.policy import Policy
from play_core.resources import cache_dir, share_dir
from play_core.settings import load_settings
from play_rigs.assets.cache import cached_folder
from play_rigs.named_environment import set_up
from play_rigs.robosuite.panda import load_panda, load_safety
from play_rigs.robosuite.rig import OutOfTime
from play_rigs.robosuite.script import record
from play_rigs.robosuite.suite import ENVIRONMENT, Suite
from play_rigs.robosuite.tasks import TASKS

_DEMOS, _TRIALS = 10, 50
# The first number of each episode's seed, so that no trial starts as a demo did.
_FOR_DEMOS, _FOR_TRIALS = 0, 1

Job = tuple[str, int]
"""A task's name, and the number of one of its demos or trials."""

_running: dict[str, Suite] = {}


def measure(seed: int, quick: bool) -> dict[str, Any]:
    set_up(ENVIRONMENT)
    demos, trials = (1, 1) if quick else (_DEMOS, _TRIALS)
    # A trial records the demos that it lacks, but only one at a time.
    if not quick and (missing := [job for job in _jobs(demos) if not _demo_folder(job).is_dir()]):
        run_stage("robosuite-demos", _demos_key(), _record_demo, missing)
    settings = [_demos_key(), str(demos), load_settings().model_dump_json()]
    key = stage_key(seed, settings, ["play_core", "play_rigs", __name__])
    work = partial(trial, seed=seed, demos=demos)
    return figures(run_stage("robosuite", key, work, _jobs(trials), remark=failure)) | {
        "trials_a_task": trials,
        "demos_a_task": demos,
    }


def figures(records: list[Record]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for name in TASKS:
        own = [one for one in records if one["task"] == name]
        result |= rate_figures(name, [one["succeeded"] for one in own])
        result[f"{name}_refused"] = sum(one["demo"] is None for one in own) / len(own)
        result[f"{name}_motion_s"] = sum(one["motion_s"] for one in own) / len(own)
    return result


def failure(result: Record) -> str | None:
    """One line on a trial that failed."""
    if result["succeeded"]:
        return None
    if result["demo"] is None:
        reasons = dict.fromkeys(result["rejections"].values())
        why = f"refused; {' | '.join(reasons) or 'the policy gave no reason'}"
    else:
        why = f"from {result['demo']}; {'; '.join(result['mishaps']) or 'the robot noticed nothing wrong'}"
    return " ".join(f"{result['task']} {result['trial']} failed: {why}".split())


def trial(job: Job, seed: int = 0, demos: int = _DEMOS) -> Record:
    """One episode. It ends when the policy does, or at the horizon, and only then is the check asked."""
    name, number = job
    policy, names = _policy(name, demos)
    suite = _suite(name)
    rig, arm = suite.begin((_FOR_TRIALS, seed, number))
    scene = rig.observe()
    arm.set_scene(scene)
    performance = Performance(rig, arm, policy, name, load_settings().play.retries)
    try:
        performance.run([names], scene)
    except OutOfTime as error:
        performance.mishaps.append(str(error))
    return {
        "task": name,
        "trial": number,
        "succeeded": suite.succeeded(),
        "motion_s": rig.state().stamp_s,
        "demo": performance.demo,
        "confidence": performance.confidence,
        "rejections": performance.rejections,
        "mishaps": performance.mishaps,
    }


def _jobs(count: int) -> list[Job]:
    return [(name, number) for name in TASKS for number in range(count)]


def _suite(name: str) -> Suite:
    """Kept from job to job, but one at a time, since each is large."""
    if name not in _running:
        while _running:
            _running.popitem()[1].close()
        _running[name] = Suite(name)
    return _running[name]


@lru_cache(maxsize=1)
def _policy(name: str, count: int) -> tuple[Policy, list[str]]:
    from play_core.perception.perceiver import Perceiver
    from play_core.warping.policy import WarpPolicy

    for number in range(count):
        _record_demo((name, number))
    demos = [read_demo(_demo_folder((name, number))) for number in range(count)]
    tasks = {name: Task(name, "", (), (), {demo.name: demo for demo in demos})}
    settings = load_settings().perception
    return WarpPolicy(tasks, Perceiver(tasks, settings), settings.recipe), list(tasks[name].demos)


def _record_demo(job: Job) -> Record:
    name, number = job
    cached_folder(_demo_folder(job), lambda folder: record(_suite(name), (_FOR_DEMOS, number), folder))
    return {}


def _demo_folder(job: Job) -> Path:
    name, number = job
    return cache_dir() / "robosuite" / "demos" / _demos_key() / name / f"demo_{number}"


@cache
def _demos_key() -> str:
    lock = (share_dir() / "locks" / f"env-{ENVIRONMENT}.txt").read_text()
    settings = [lock, load_panda().model_dump_json(exclude={"urdf"}), load_safety(0).model_dump_json()]
    return stage_key(0, settings, ["play_rigs"])

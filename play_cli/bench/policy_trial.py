"""One trial of `bench policy`, as a worker runs it."""

import time
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from play_cli.bench.stages import Record
from play_core.demos.demo import read_demo
from play_core.demos.task import Task
from play_core.errors import SimulationUnstable
from play_core.motion.arm import GatedArm
from play_core.perception.perceiver import Perceiver
from play_core.perception.settings import PerceptionSettings
from play_core.play.performance import Performance
from play_core.settings import Settings
from play_core.warping.policy import WarpPolicy
from play_rigs.trials.demos import demo_path, recorded_demo
from play_rigs.trials.referee import Verdict
from play_rigs.trials.route import yaw_of
from play_rigs.trials.tasks import task_of
from play_rigs.trials.world import accepted_start, set_up


class Job(NamedTuple):
    """`demos` are the numbers of the only demos that the policy is given."""

    task: str
    condition: str
    number: int
    demos: tuple[int, ...]

    @property
    def demos_of(self) -> str:
        return task_of(self.task, self.number).demos_of


def record_demo(demo: tuple[str, int]) -> Record:
    return {"folder": str(recorded_demo(*demo))}


@lru_cache(maxsize=1)
def _policy(name: str, numbers: tuple[int, ...], settings: PerceptionSettings) -> WarpPolicy:
    demos = (read_demo(recorded_demo(name, number)) for number in numbers)
    tasks = {name: Task(name, "", (), (), {demo.name: demo for demo in demos})}
    return WarpPolicy(tasks, Perceiver(tasks, settings), settings.recipe)


def run_trial(seed: int, settings: Settings, job: Job) -> Record:
    policy = _policy(job.demos_of, job.demos, settings.perception)
    trial = set_up(job.task, seed, job.number, job.condition == "disturbed")
    rig, began_s = trial.rig, time.monotonic()
    arm, scene = GatedArm(rig, trial.kinematics, trial.safety), rig.observe()
    arm.set_scene(scene)
    performance = Performance(rig, arm, policy, job.demos_of, settings.play.retries)
    try:
        performance.run([[demo_path(job.demos_of, demo).name for demo in job.demos]], scene)
        verdict = trial.referee.verdict()
    except SimulationUnstable:
        # Any other error is the set-up's, and must not be kept as the policy's failure.
        verdict = Verdict(False, "the simulation became unstable")
    return {
        "task": job.task,
        "condition": job.condition,
        "number": job.number,
        "success": verdict.success,
        "reason": verdict.reason,
        "demo": performance.demo,
        "confidence": None if performance.confidence is None else float(performance.confidence),
        "rejections": performance.rejections,
        "mishaps": performance.mishaps,
        "seconds": round(time.monotonic() - began_s, 2),
        "rig_seconds": rig.time_s,
        "pushed": rig.pushed_share > 0,
        "starts_rejected": accepted_start(trial.draw)[1],
        "start": {
            name: np.round([*pose[:2, 3], np.degrees(yaw_of(pose))], 4).tolist()
            for name, pose in trial.start.poses.items()
            if name in trial.task.spots
        },
    }

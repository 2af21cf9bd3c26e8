"""The refereed attempts that `bench judge` scores on: scripted, in MuJoCo, and kept in the cache."""

import json
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from play_cli.bench.stages import Record, run_stage, stage_key
from play_core.demos.views import read_observation, write_observation
from play_core.errors import PlayError
from play_core.facts import Fact, facts_in
from play_core.motion.arm import GatedArm
from play_core.resources import cache_dir
from play_core.sensing import Observation
from play_rigs.assets.cache import cached_folder
from play_rigs.demonstrator.mishaps import MISHAPS, NEAR_MISSES, Mishap, carry_out, stage_mishap
from play_rigs.demonstrator.performance import DemoFailed
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.referee import Referee
from play_rigs.rig_file import load_rig
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene
from play_rigs.trials.world import world_key

_TRIES = 60
# Near misses are the test of a judge, and so are twice as many as the plain failures.
_FAILURES: tuple[Mishap, ...] = (*MISHAPS, "edge", "onto_another")
_RECORD = "truth.json"


@dataclass(frozen=True)
class Refereed:
    """`target` is for the planner, and `facts` are those that truly held before."""

    folder: Path
    task: str
    mishap: str
    success: bool
    fault: str
    target: str
    facts: tuple[Fact, ...]

    def views(self) -> tuple[Observation, Observation]:
        return read_observation(self.folder / "before"), read_observation(self.folder / "after")


def refereed_attempts(seed: int, count: int) -> list[Refereed]:
    """Every third is a failure. Some of the successes are near misses that turned out well."""
    key = stage_key(seed, [load_scene().model_dump_json(), world_key()], [__name__])
    folders = [cache_dir() / "judge" / key / f"{number:04}" for number in range(count)]
    if missing := [(number, folder) for number, folder in enumerate(folders) if not folder.is_dir()]:
        run_stage("scripted attempts", None, partial(_record, seed), missing)
    found = [json.loads((folder / _RECORD).read_text()) for folder in folders]
    return [
        Refereed(folder, **one | {"facts": tuple(Fact(*fact) for fact in one["facts"])})
        for folder, one in zip(folders, found, strict=True)
    ]


@cache
def _workshop() -> tuple[MujocoRig, UrdfKinematics]:
    robot = load_robot(load_rig("mujoco").robot)
    return MujocoRig(load_scene(), robot), UrdfKinematics(robot)


def _record(seed: int, job: tuple[int, Path]) -> Record:
    cached_folder(job[1], partial(_perform, seed, job[0]))
    return {}


def _perform(seed: int, number: int, folder: Path) -> None:
    """Tries until the referee's word is the one that was meant, since a mishap may turn out well."""
    (rig, kinematics), scene, safety = _workshop(), load_scene(), load_rig("mujoco").safety
    referee, rng = Referee(scene, rig), np.random.default_rng([seed, number])
    fails = number % 3 == 2
    meant = _FAILURES[number // 3 % len(_FAILURES)] if fails else "none"
    named = sorted(facts_in(scene.tasks.values()))
    for tried in range(_TRIES):
        mishap = NEAR_MISSES[tried] if number % 3 == 1 and tried < len(NEAR_MISSES) else meant
        name, target = map(str, rng.choice(list(scene.tasks), 2))
        task = scene.tasks[name]
        rig.reset(int(rng.integers(2**31)))
        try:
            motion = stage_mishap(rig, scene, task, mishap, rng)
            facts, before = [fact for fact in named if referee.holds(fact)], rig.observe()
            (arm := GatedArm(rig, kinematics, safety)).set_scene(before)
            after = carry_out(rig, arm, scene, *motion)
        except DemoFailed:
            continue
        fault = referee.fault(task.gives[0]) or ""
        if set(task.needs) <= set(facts) and bool(fault) == fails and not fault.endswith("is moving"):
            write_observation(folder / "before", before)
            write_observation(folder / "after", after)
            truth = {"task": name, "mishap": mishap, "success": not fault, "fault": fault}
            (folder / _RECORD).write_text(json.dumps(truth | {"target": target, "facts": facts}))
            return
    raise PlayError(f"the script brought about no mishap of the kind {mishap} in {_TRIES} tries")

"""Trials inside a world model, as workers run them. `evaluate --world` and `train rl` share this."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from play_cli.team.workers import Team, Worker
from play_core.motion.settings import SafetySettings
from play_learn.policy.checkpoint import load_policy
from play_learn.world_model.checkpoint import World
from play_learn.world_model.rehearsal import Rehearsal, rehearse, tasks_of
from play_nodes.terminal import meter
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import load_rig
from play_rigs.robot import load_robot

DEADLINE_S = 1800.0


@dataclass(frozen=True)
class Theatre:
    """Of the `rig`, only its arm's model and its safety limits are used. Nothing is contacted."""

    world: Path
    rig: str
    seed: int

    def tasks_for(self, policy: Path) -> list[str]:
        """Raises BadInput."""
        load_rig(self.rig)
        return tasks_of(load_policy(policy)[0], World.open(self.world))

    def run(self, policy: Path, trial: tuple[str, int], boldness: float | None = None) -> Rehearsal:
        world, arm = _opened(self.world, self.rig)
        return rehearse(world, load_policy(policy), arm, trial, self.seed, boldness)

    def run_all(
        self, team: Team, policy: Path, trials: Sequence[tuple[str, int]], boldness: float | None = None
    ) -> list[Rehearsal]:
        def call(worker: Worker, trial: tuple[str, int]) -> Future[Rehearsal]:
            return worker.submit(self.run, policy, trial, boldness)

        done = []
        with meter(len(trials)) as shown:
            shown.status(f"imagining {policy}")
            for one in team.spread(call, trials):
                done.append(one)
                shown.count(len(done))
        return sorted(done, key=lambda one: (one.task, one.number))


@lru_cache(maxsize=1)
def _opened(world: Path, rig: str) -> tuple[World, tuple[UrdfKinematics, SafetySettings]]:
    file = load_rig(rig)
    return World.open(world), (UrdfKinematics(load_robot(file.robot)), file.safety)

"""The jobs of `bench skills`: a spell of play, and one task. Neither records a bag."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from play_cli.bench.stages import Record
from play_core.errors import BadInput, NeedsPerson, PlayError, SimulationUnstable
from play_core.motion.arm import GatedArm
from play_core.play.attempt import Attempt, Result
from play_core.play.judge import FactJudge
from play_core.play.planner import FactPlanner
from play_core.play.robot import Brief, Robot
from play_core.policy import Option
from play_core.recovery.tidier import DepthTidier
from play_core.sensing import Observation
from play_core.settings import Settings
from play_core.stock.stocktaker import Stocktaker
from play_core.store.queries import QueryLog
from play_core.vlm.model import Model
from play_core.warping.policy import WarpPolicy
from play_learn.policy.lessons import perceiver_of
from play_learn.skills.agent import Agent
from play_learn.skills.author import Author
from play_learn.skills.library import Library
from play_learn.skills.listing import export
from play_learn.skills.model_author import ModelAuthor
from play_learn.skills.pursuits import Errand, Play
from play_learn.skills.search import SearchAuthor
from play_rigs.gazebo.rig import GazeboRig
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.robot import load_robot
from play_rigs.scene import Scene
from play_rigs.trials.errands import CHORES, PLAYROOM

_SETTLING_S = 0.3


@dataclass(frozen=True)
class Setting:
    """`folder` holds each spell of play's exported library."""

    tasks: Path
    rig: SimulatedRigFile
    settings: Settings
    folder: Path


class _Diary:
    """Is the `Recorder`, the `Announcer` and the `Journal`, and keeps only the attempts."""

    def __init__(self) -> None:
        self._attempts: list[Attempt] = []

    def attempts(self) -> list[Attempt]:
        return self._attempts

    def finish(self, attempt: Attempt) -> None:
        self._attempts.append(attempt)

    def begin(self, attempt_id: str, number: int, task: str, brief: Brief | None = None) -> None: ...
    def note_motion(self, demo: str) -> None: ...
    def note(self, kind: str, detail: str) -> None: ...
    def change_verdict(self, attempt: Attempt) -> None: ...
    def snapshot(self, observation: Observation) -> None: ...
    def option(self, task: str, option: Option, stamp_s: float) -> None: ...
    def verdict(self, attempt: Attempt) -> None: ...


@contextmanager
def agent_in(
    setting: Setting, scene: Scene, kind: str, seed: int
) -> Iterator[tuple[Agent, MujocoRig | GazeboRig]]:
    settings, model, diary = setting.settings, load_robot(setting.rig.robot), _Diary()
    tasks, perceiver = perceiver_of(setting.tasks, settings.perception)
    rig = GazeboRig(scene, model, seed) if kind == "gazebo" else MujocoRig(scene, model, seed)
    with closing(rig):
        robot = Robot(
            rig, GatedArm(rig, UrdfKinematics(model), setting.rig.safety),
            WarpPolicy(tasks, perceiver, settings.perception.recipe), FactPlanner(tasks, perceiver),
            FactJudge(tasks, perceiver), DepthTidier(tasks, perceiver, settings.perception),
            diary, diary, float, Stocktaker(perceiver, settings),
        )  # fmt: skip
        author: Author = SearchAuthor(tasks)
        if settings.skills.author == "model":
            setting.folder.mkdir(parents=True, exist_ok=True)
            (log := QueryLog(setting.folder / "queries.sqlite")).create()
            asked = Model(settings.vlm, log, on_outage=_end)
            author = ModelAuthor(tasks, asked, author, lambda: len(diary.attempts()) + 1)
        yield Agent(robot, tasks, settings, setting.rig.safety.empty_width_m, author, diary), rig


def _end(why: str) -> None:
    raise PlayError(f"{why}; a model is measured without its fallback, so run this again to resume")


def run_play(setting: Setting, attempts: int, job: tuple[str, int]) -> Record:
    """The scene is laid out anew only if play calls for a person."""
    (proposals, seed), library, resets = job, Library(), 0
    skills = setting.settings.skills.model_copy(update={"proposals": proposals})
    own = replace(setting, settings=setting.settings.model_copy(update={"skills": skills}))
    with agent_in(own, PLAYROOM, "mujoco", seed) as (agent, rig):
        play = Play(agent, library, seed)
        while len(agent.journal.attempts()) < attempts and resets < attempts:
            try:
                play.attempt()
            except (NeedsPerson, SimulationUnstable):
                rig.reset(seed + 1000 * (resets := resets + 1))
                agent.forget()
        played = agent.journal.attempts()
    return {
        "skills": len(export(library, setting.folder / f"{proposals}_{seed}")),
        "goals": len({one.task for one in played}),
        "successes": sum(one.result == Result.SUCCESS for one in played),
        "resets": resets,
    }


def run_chore(setting: Setting, job: tuple[str, int, int, str]) -> Record:
    """By a fresh agent, with what that seed's play has exported. Seed and number decide the start."""
    proposals, seed, number, kind = job
    chore, library = (
        CHORES[number],
        Library.open(setting.folder / f"{proposals}_{seed}") if proposals else Library(),
    )
    with agent_in(setting, chore.scene, kind, seed) as (agent, rig):
        chore.lay_out(rig, np.random.default_rng([seed, number]))
        try:
            errand = Errand(agent, library.copy(), chore.instruction)
            while errand.attempt():
                pass
            rig.wait(_SETTLING_S)
            problem, faults = errand.problem, chore.faults(rig)
        except (BadInput, NeedsPerson, SimulationUnstable) as error:
            problem, faults = str(error), ["it did not finish"]
        attempts = [f"{one.task} by {one.demo}: {one.reason}" for one in agent.journal.attempts()]
    return {
        "success": not faults,
        "claimed": not problem,
        "reason": "; ".join([*faults, problem]),
        "attempts": attempts,
    }

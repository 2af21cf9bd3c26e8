"""Has the script do a trial, and records each task's scripted demos into the cache."""

from pathlib import Path

from play_core.demos.demo import write_demo
from play_core.demos.trajectory import Trajectory
from play_core.errors import PlayError
from play_core.motion.arm import GatedArm
from play_core.resources import cache_dir
from play_core.sensing import Observation
from play_rigs.assets.cache import cached_folder
from play_rigs.demonstrator.performance import DemoFailed, record_motion, require_unmoved
from play_rigs.trials.world import Trial, scripted_way, set_up, world_key

DEMOS = 10
_TRIES = 12


def demonstrate(trial: Trial) -> tuple[Observation, Trajectory, Observation]:
    """The first views, the measured motion through the gate, and the final views. Raises DemoFailed."""
    task, rig = trial.task, trial.rig
    if (chunk := scripted_way(task, trial.start, trial.draw)) is None:
        raise DemoFailed("the script has no way from this start")
    first, trajectory = record_motion(rig, GatedArm(rig, trial.kinematics, trial.safety), [chunk])
    if not (verdict := trial.referee.verdict()).success:
        raise DemoFailed(verdict.reason)
    moved = task.moving_with(task.grasped)
    require_unmoved(rig, {name: pose for name, pose in trial.start.poses.items() if name not in moved})
    return first, trajectory, rig.observe()


def demo_path(task: str, demo: int) -> Path:
    return cache_dir() / "trials" / world_key() / task / f"demo_{demo}"


def recorded_demo(task: str, demo: int) -> Path:
    def fill(folder: Path) -> None:
        for attempt in range(_TRIES):
            try:
                write_demo(folder, *demonstrate(set_up(task, None, demo + DEMOS * attempt)))
            except DemoFailed as error:
                failure = str(error)
            else:
                return
        raise PlayError(f"the script failed at {task} {_TRIES} times running; the last time, {failure}")

    return cached_folder(demo_path(task, demo), fill)

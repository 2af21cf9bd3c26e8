"""Finds the episodes in play sessions, folders of tasks and LeRobot data sets, and reads each alike."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from play_core.demos.demo import read_demo
from play_core.demos.images import decode_jpeg
from play_core.demos.task import TASK_FILE, read_tasks
from play_core.demos.trajectory import Trajectory
from play_core.demos.waypoints import find_waypoints
from play_core.errors import BadInput
from play_core.files import list_folder
from play_core.geometry.poses import Array
from play_core.importing.lerobot import INFO, lerobot_sources
from play_core.importing.recording import Hints, Source
from play_core.motion.drive import PRESSED
from play_core.play.attempt import Result
from play_core.sensing import Observation
from play_core.store.bag import mcap_of
from play_core.store.bag_reader import read_snapshots
from play_core.store.episode import read_episode
from play_core.store.selection import BagFinder, select
from play_core.store.session import Session
from play_learn.policy.legs import Motion

_RATE_HZ = 10.0


@dataclass(frozen=True, eq=False)
class Episode:
    """Attributes:
    snapshots: Reads the full views from before and after, where there are any.
    pictures: Reads each row's RGB by camera. A demo has none.
        was_pressed: Whether it is known to have stopped on force.
    """

    task: str
    instruction: str
    succeeded: bool
    motion: Motion
    snapshots: Callable[[], tuple[Observation, Observation]] | None
    pictures: Callable[[], Iterator[Mapping[str, Array]]] | None
    was_pressed: bool = False


@dataclass(frozen=True)
class AttemptSource:
    path: Path
    task: str
    succeeded: bool
    was_pressed: bool = False

    @property
    def files(self) -> list[Path]:
        return [mcap_of(self.path)]

    def read(self) -> Episode:
        found = read_episode(self.path, _RATE_HZ)

        def pictures() -> Iterator[Mapping[str, Array]]:
            for row in range(len(found)):
                yield {name: decode_jpeg(one.jpegs[row]) for name, one in found.footage.items()}

        motion = motion_of(
            Trajectory(found.stamps_s, found.base_from_tcp, found.widths_m),
            Trajectory(found.stamps_s, found.target_poses, found.target_widths_m),
        )
        instruction = found.labels.get("instruction", "")
        return Episode(
            self.task,
            instruction,
            self.succeeded,
            motion,
            lambda: read_snapshots(self.path),
            pictures,
            self.was_pressed,
        )


@dataclass(frozen=True)
class DemoSource:
    path: Path
    task: str
    instruction: str

    @property
    def files(self) -> list[Path]:
        return [file for file in list_folder(self.path) if file.is_file()]

    def read(self) -> Episode:
        demo = read_demo(self.path)
        motion = motion_of(demo.trajectory)
        return Episode(self.task, self.instruction, True, motion, lambda: (demo.first(), demo.final()), None)


@dataclass(frozen=True)
class DataSetSource:
    path: Path
    number: int
    hints: Hints

    @property
    def files(self) -> list[Path]:
        return [self.path / INFO]

    def read(self) -> Episode:
        found = _episodes_of(self.path, self.hints)[self.number].read()
        if not (name := found.task or found.instruction):
            raise BadInput(f"{self.path}: episode {self.number}: names no task")
        motion = motion_of(found.trajectory, found.commands)
        return Episode(name, found.instruction, not found.has_failed, motion, found.snapshots, found.pictures)


EpisodeSource = AttemptSource | DemoSource | DataSetSource
"""Small enough to send to another process. `read` raises BadInput."""


def find_episodes(
    folders: Sequence[Path], finder: BagFinder, hints: Hints, tasks: Collection[str] = ()
) -> list[EpisodeSource]:
    """Failures too, and a session's in the order of its attempts. Raises BadInput."""
    sessions, found = [], list[EpisodeSource]()
    for folder in dict.fromkeys(folders):
        if Session(folder).exists:
            sessions.append(Session(folder))
        elif (folder / INFO).is_file():
            found += [DataSetSource(folder, row, hints) for row in range(len(_episodes_of(folder, hints)))]
        elif holds_tasks(folder):
            found += [
                DemoSource(demo.folder, task.name, task.instruction)
                for task in read_tasks(folder).values()
                for demo in task.demos.values()
                if task.name in (tasks or [task.name])
            ]
        else:
            raise BadInput(f"{folder}: is no play session, LeRobot data set or folder of tasks")
    if tasks and not (found or sessions):
        raise BadInput(f"--task: no demo is of {' or '.join(tasks)}; give the name of a task's folder")
    for one in select(sessions, finder, tasks, with_failures=True) if sessions else ():
        bag = one.bag or Path(f"the bag of attempt {one.attempt.number}")
        was_pressed = any(PRESSED in mishap for mishap in one.attempt.mishaps)
        found.append(AttemptSource(bag, one.attempt.task, one.attempt.result == Result.SUCCESS, was_pressed))
    return found


def holds_tasks(folder: Path) -> bool:
    return any((one / TASK_FILE).exists() for one in (folder, *list_folder(folder)))


@cache
def _episodes_of(folder: Path, hints: Hints) -> list[Source]:
    return list(lerobot_sources(folder, hints))


def motion_of(measured: Trajectory, commands: Trajectory | None = None) -> Motion:
    """Where no commands were recorded, the path and the gripper's width stand for them."""
    poses = measured.base_from_tcp
    if commands:
        # Each was due one row later.
        targets = np.concatenate([poses[:1], commands.base_from_tcp[:-1]])
        grasping = np.append(False, commands.gripper_width_m[:-1] == 0)
    else:
        targets, grasping = poses, np.zeros(len(poses), bool)
        for waypoint in find_waypoints(measured):
            grasping[waypoint.index :] = waypoint.is_grasp
    return Motion(measured.times_s, poses, measured.gripper_width_m, targets, grasping)

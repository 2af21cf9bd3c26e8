"""The demo folder: the observation before the motion, `trajectory.csv`, and for play `final/`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from play_core.demos.contacts import Contact
from play_core.demos.keyframes import Keyframe, check_pixels, read_keyframes
from play_core.demos.trajectory import Trajectory, read_trajectory, write_trajectory
from play_core.demos.views import read_observation, write_observation
from play_core.demos.visits import find_visits
from play_core.demos.waypoints import Waypoint, find_waypoints
from play_core.errors import BadInput
from play_core.files import list_folder
from play_core.geometry.poses import Array, step_lengths_m
from play_core.sensing import Observation

TRAJECTORY_FILE = "trajectory.csv"
FINAL_FOLDER = "final"
# A keyframe this near a contact, along the path, is about that contact.
_SAME_PLACE_M = 0.03


@dataclass(frozen=True, eq=False)
class Demo:
    """One showing of a task. Its views are large, so they stay on disk until asked for."""

    folder: Path
    trajectory: Trajectory
    waypoints: tuple[Waypoint, ...]
    keyframes: tuple[Keyframe, ...] = ()

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def waypoint_poses(self) -> Array:
        """`base_from_tcp` at each waypoint."""
        return self.trajectory.base_from_tcp[[waypoint.index for waypoint in self.waypoints]]

    @property
    def opening_m(self) -> float:
        """How far its gripper opens."""
        return float(self.trajectory.gripper_width_m.max())

    @cached_property
    def visits(self) -> tuple[tuple[int, int], ...]:
        """The first and last rows of each stretch that may be work, though the gripper does nothing."""
        visits = list(find_visits(self.trajectory, self.waypoints))
        taken = [
            (row, row)
            for row in (0, len(self.trajectory.times_s) - 1, *(one.index for one in self.waypoints))
        ]
        for row in map(self.row_of, self.keyframes):
            if not any(self.is_at(row, *span) for span in (*taken, *visits)):
                visits.append((row, row))
        return tuple(sorted(visits))

    def contact_poses(self, contacts: Sequence[Contact]) -> Array:
        """`base_from_tcp` at the start of each contact."""
        return self.trajectory.base_from_tcp[[contact.first for contact in contacts]]

    def is_grasping(self, rows: Array) -> Array:
        """The gripper's command at each of those rows, which may lie between whole ones."""
        return np.asarray(np.searchsorted([one.index for one in self.waypoints], rows, side="right") % 2 == 1)

    def row_of(self, keyframe: Keyframe) -> int:
        return int(np.abs(self.trajectory.times_s - keyframe.time).argmin())

    def is_at(self, row: int, first: int, last: int) -> bool:
        """Whether a row lies within a stretch, or just outside it."""
        between = self.trajectory.base_from_tcp[min(row, last) : max(row, first) + 1]
        is_near = step_lengths_m(between).sum() < _SAME_PLACE_M
        return first <= row <= last or bool(is_near)

    def first(self) -> Observation:
        check_pixels(self.folder, self.keyframes, first := read_observation(self.folder))
        return first

    def final(self) -> Observation:
        if not (self.folder / FINAL_FOLDER).is_dir():
            raise BadInput(
                f"{self.folder / FINAL_FOLDER}: no such folder; play needs the views after the motion"
            )
        return read_observation(self.folder / FINAL_FOLDER)


def read_demo(folder: Path, *, needs_waypoint: bool = True) -> Demo:
    trajectory = read_trajectory(folder / TRAJECTORY_FILE)
    demo = Demo(
        folder, trajectory, find_waypoints(trajectory), read_keyframes(folder, trajectory.times_s[-1])
    )
    if needs_waypoint and not (demo.waypoints or demo.visits):
        raise BadInput(
            f"{folder / TRAJECTORY_FILE}: gripper_width never closes, and the hand never goes to something "
            "and back, so the demo has no waypoint; record one that does either, or give it keyframes"
        )
    return demo


def read_demos(folder: Path, *, needs_waypoint: bool = True) -> tuple[Demo, ...]:
    """The demos in a folder of demo folders. One demo's own folder, or a task's, will do too."""
    read = partial(read_demo, needs_waypoint=needs_waypoint)
    if (folder / TRAJECTORY_FILE).exists():
        return (read(folder),)
    if (folder / "demos").is_dir():
        folder = folder / "demos"
    if not (demos := tuple(read(path) for path in list_folder(folder) if path.is_dir())):
        raise BadInput(f"{folder}: holds no demo; each is a folder with {TRAJECTORY_FILE} and camera images")
    return demos


def write_demo(folder: Path, first: Observation, trajectory: Trajectory, final: Observation) -> None:
    write_observation(folder, first)
    write_observation(folder / FINAL_FOLDER, final)
    write_trajectory(folder / TRAJECTORY_FILE, trajectory)

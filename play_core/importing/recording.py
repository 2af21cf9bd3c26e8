"""What every source is read into, and how a source's numbers become a demo's."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.demos.trajectory import Trajectory, checked_trajectory
from play_core.errors import BadInput
from play_core.facts import Fact
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, make_pose, pose_rows
from play_core.sensing import Observation

Turns = Literal["xyzw", "wxyz", "euler", "rotvec"]
ROBOTIQ_OPENING_M = 0.085


@dataclass(frozen=True)
class Tool:
    """From the recorded frame to the point between the fingertips: along its z, and then about it."""

    length_m: float = 0.0
    turn_deg: float = 0.0

    @property
    def pose(self) -> Array:
        return make_pose([0, 0, self.length_m], Rotation.from_euler("z", self.turn_deg, degrees=True))


FRANKA_HAND, ROBOTIQ = Tool(0.1034, -45.0), Tool(0.15)


@dataclass(frozen=True)
class Hints:
    """What the user has said of the sources. Each field is a flag of `import`, and None where not given."""

    pose: str | None = None
    base: str | None = None
    rotation: Turns | None = None
    tool: Tool | None = None
    gripper: str | None = None
    gripper_range: tuple[float, float] | None = None
    opening: float | None = None
    setting: Path | None = None


@dataclass(frozen=True, eq=False)
class Shot:
    """A picture as its camera gave it, with as much of the calibration as the source holds."""

    rgb: Array
    lens: Lens | None = None
    base_from_camera: Array | None = None
    depth_m: Array | None = None


Shots = Mapping[str, Shot]


@dataclass(frozen=True, eq=False)
class Recording:
    """One episode.

    Attributes:
        shots: Reads the pictures from before and after the motion.
        tool: What has been added to the recorded poses.
        task: The source's own name for it, if it has one.
        commands: With `snapshots` and `pictures`, what only some sources have for training: the targets that
            were due one row later, the full RGB-D views from before and after, and each row's RGB by camera.
    """

    trajectory: Trajectory
    shots: Callable[[], tuple[Shots, Shots]]
    tool: Tool = field(default_factory=Tool)
    instruction: str = ""
    task: str = ""
    needs: tuple[Fact, ...] | None = None
    gives: tuple[Fact, ...] | None = None
    has_failed: bool = False
    commands: Trajectory | None = None
    snapshots: Callable[[], tuple[Observation, Observation]] | None = None
    pictures: Callable[[], Iterator[Mapping[str, Array]]] | None = None


@dataclass(frozen=True)
class Source:
    """An episode that has been found. `read` raises BadInput."""

    name: str
    read: Callable[[], Recording]


def shots_of(observation: Observation) -> Shots:
    shots = {}
    for name, view in observation.views.items():
        lens = Lens.pinhole(view.camera.width, view.camera.height, view.camera.matrix)
        shots[name] = Shot(view.rgb, lens, view.camera.base_from_camera, view.depth_m)
    return shots


def facts_in(content: object) -> tuple[Fact, ...] | None:
    return tuple(Fact(*pair) for pair in content) if isinstance(content, list) else None


def poses_in(rows: Array, turns: Turns, where: str) -> Array:
    """From x, y, z and a rotation. Euler angles are about the fixed x, y and z axes, in radians."""
    rows, width = np.asarray(rows, float), 7 if turns in ("xyzw", "wxyz") else 6
    if rows.ndim != 2 or not len(rows) or rows.shape[1] < width:
        raise BadInput(f"{where}: needs {width} values in each row, for x, y, z and the rotation ({turns})")
    if not np.isfinite(rows[:, :width]).all():
        raise BadInput(f"{where}: holds a value that is not a finite number")
    angles = rows[:, 3:width]
    if width == 7:
        if np.abs(np.linalg.norm(angles, axis=1) - 1).max() > 0.02:
            raise BadInput(f"{where}: values 4 to 7 are no unit quaternion; check --rotation")
        return make_pose(rows[:, :3], Rotation.from_quat(angles, scalar_first=turns == "wxyz"))
    if np.abs(angles).max() > 4 * np.pi:
        raise BadInput(f"{where}: an angle is {np.abs(angles).max():.0f}, as if in degrees; give radians")
    return make_pose(
        rows[:, :3], Rotation.from_euler("xyz", angles) if turns == "euler" else Rotation.from_rotvec(angles)
    )


def widths_in(values: Array, hints: Hints, where: str, usual: tuple[float, float] | None = None) -> Array:
    """`usual` are the source's values for open and closed. With neither those nor a hint, they are metres."""
    if (ends := hints.gripper_range or usual) is None:
        return np.asarray(values, float)
    if hints.opening is None and usual is None:
        raise BadInput(f"{where}: how far does the gripper open? Give --opening, in metres")
    shares = (np.asarray(values, float) - ends[1]) / (ends[0] - ends[1])
    if (np.abs(shares - 0.5) > 0.7).any():
        raise BadInput(
            f"{where}: runs from {np.min(values):g} to {np.max(values):g}, outside {ends[0]:g} for open and "
            f"{ends[1]:g} for closed; give --gripper-range OPEN,CLOSED"
        )
    return np.asarray(shares.clip(0, 1) * (hints.opening or ROBOTIQ_OPENING_M))


def trajectory_of(times_s: Array, poses: Array, widths_m: Array, tool: Tool, where: str) -> Trajectory:
    if not len(times_s) == len(poses) == len(widths_m):
        raise BadInput(f"{where}: has {len(times_s)} times, {len(poses)} poses and {len(widths_m)} widths")
    table = np.column_stack([times_s, pose_rows(poses @ tool.pose), widths_m])
    return checked_trajectory(table, where, lambda row: f"step {row}")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong in taking a file of unknown make apart is BadInput."""
    try:
        yield
    except (
        OSError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        EOFError,
        BadZipFile,
        RecursionError,
    ) as error:
        raise BadInput(
            f"{path}: is damaged, or of another kind: {' '.join(str(error).split()):.120}"
        ) from None

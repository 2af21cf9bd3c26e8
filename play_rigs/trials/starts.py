"""Draws what a trial or a demo begins with: poses, distractors, ink, light and calibration errors."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets.layout import free_spot, resting_height_m
from play_rigs.mujoco.ink import DASHES
from play_rigs.scene import Area, Colour, Light, Scene, Thing
from play_rigs.trials.footprints import gap_m
from play_rigs.trials.tasks import ON_SHELF, TrialTask
from play_rigs.trials.things import DISTRACTORS, STRANGERS

GAP_M = 0.02
CAMERA_ERROR_M, CAMERA_ERROR_RAD = 0.002, np.radians(0.1)
SCRIBBLE_HALF_M = np.array([0.05, 0.022])
ROUND = 20
"""Among this many starts, each coordinate of each thing comes within a twentieth of each end of its range."""

_SCRIBBLE_PLAY_M = np.array([0.06, 0.045])
_PINNED_ATTEMPTS = 150
_TRIES = 50


@dataclass(frozen=True)
class Draw:
    """Names one start. Demos have no seed, and so share no start with the trials of any seed."""

    name: str
    seed: int | None
    number: int

    def rng(self, purpose: str, *more: int) -> np.random.Generator:
        return np.random.default_rng([zlib.crc32(f"{self!r}/{purpose}".encode()), self.seed or 0, *more])


@dataclass(frozen=True, eq=False)
class Start:
    """`poses` has `base_from_body` of the things that are there; `scribble_m` is in the board's frame."""

    poses: Mapping[str, Array]
    scribble_m: Array = field(default_factory=lambda: np.empty((0, 3)))
    shelf_shift_m: Array = field(default_factory=lambda: np.zeros(3))

    def slid(self, names: list[str], offset_m: Array) -> "Start":
        moved = {name: make_pose(offset_m) @ self.poses[name] for name in names}
        return replace(self, poses={**self.poses, **moved})


@dataclass(frozen=True, eq=False)
class Viewing:
    """How a start is seen. Each camera reports `base_from_camera @ camera_errors[name]` as its pose."""

    ambient: Colour
    lights: tuple[Light, ...]
    camera_errors: Mapping[str, Array]
    noise_seed: int


def draw_start(task: TrialTask, draw: Draw, attempt: int) -> Start | None:
    """None if its things would overlap. Whether the task can be done from it is not looked at."""
    rng, scene = draw.rng("start", attempt), task.scene
    shares = rng.random((len(task.spots), 3))
    if attempt < _PINNED_ATTEMPTS:
        _pin(shares, draw)
    poses: dict[str, Array] = {}
    shelf_shift_m = np.zeros(3)
    for (name, spot), share in zip(task.spots.items(), shares, strict=True):
        turn = Rotation.from_euler("z", spot.yaw_rad * (2 * share[2] - 1))
        if spot.place in task.spots:
            inside_m = free_spot(scene, name, spot.place, poses, rng)
            if inside_m is None:
                return None
            poses[name] = make_pose(inside_m, turn)
            continue
        if spot.place == "shelf":
            shelf_shift_m = point_in(spot.area, share[:2], 0.0) - point_in(ON_SHELF, share[:2], 0.0)
            scene = task.scene_with(shelf_shift_m)
        poses[name] = make_pose(
            point_in(spot.area, share[:2], resting_height_m(scene, name, spot.place, {})), turn
        )
        if gap_m(scene, name, poses[name], poses) < GAP_M:
            return None
    # The same ones at every attempt, so that rejecting starts does not favour the small ones.
    chooser = draw.rng("distractors")
    for name in chooser.permutation(list(DISTRACTORS))[: chooser.integers(2, 4)].tolist():
        if not _stand(scene, task.work_area, name, poses, rng):
            return None
    start = Start(poses, shelf_shift_m=shelf_shift_m)
    return (
        replace(start, scribble_m=_scribble_m(scene.things[task.target], rng))
        if task.skill == "wipe"
        else start
    )


def without_object(task: TrialTask, start: Start, draw: Draw) -> Start:
    """The start with the thing to be grasped taken away, and a distractor that no demo shows put in."""
    rng = draw.rng("stranger")
    poses = {name: pose for name, pose in start.poses.items() if name != task.grasped}
    for name in rng.permutation(list(STRANGERS)).tolist():
        if _stand(task.scene_with(start.shelf_shift_m), task.work_area, name, poses, rng):
            break
    return replace(start, poses=poses)


def point_in(area: Area, shares: Array, height_m: float) -> Array:
    low_m, high_m = area.corners_m
    return np.array([*(low_m + shares * (high_m - low_m)), height_m])


def _pin(shares: Array, draw: Draw) -> None:
    """Move at most one share to an end of its range, so that each round of starts spans every range."""
    turn = replace(draw, number=draw.number // ROUND).rng("ends").permutation(ROUND)[draw.number % ROUND]
    index, is_high = divmod(int(turn), 2)
    if index < shares.size:
        shares.flat[index] = (shares.flat[index] + is_high * (ROUND - 1)) / ROUND


def _stand(scene: Scene, area: Area, name: str, poses: dict[str, Array], rng: np.random.Generator) -> bool:
    """Add a distractor to the poses, if a free spot is found in the area."""
    height_m = resting_height_m(scene, name, "table", {})
    for _ in range(_TRIES):
        turn = Rotation.from_euler("z", rng.uniform(-np.pi, np.pi))
        pose = make_pose(point_in(area, rng.random(2), height_m), turn)
        if gap_m(scene, name, pose, poses) >= GAP_M:
            poses[name] = pose
            return True
    return False


def _scribble_m(board: Thing, rng: np.random.Generator) -> Array:
    """Loops of uneven height and slant, along the board's long side."""
    along = np.linspace(0, 1, DASHES + 1)
    phase = 2 * np.pi * rng.uniform(4.5, 6.5) * along + rng.uniform(0, 2 * np.pi)
    heights = np.interp(along, np.linspace(0, 1, 6), rng.uniform(0.55, 1, 6))
    y = heights * np.sin(phase)
    line = np.column_stack([along + rng.uniform(0, 0.1) * np.cos(phase) + rng.uniform(-0.1, 0.1) * y, y])
    line = 2 * (line - line.min(axis=0)) / np.ptp(line, axis=0) - 1
    line_m = line * SCRIBBLE_HALF_M + rng.uniform(-1, 1, 2) * _SCRIBBLE_PLAY_M
    return np.column_stack([line_m, np.full(len(line_m), board.size_m[2] / 2)])


def draw_viewing(scene: Scene, draw: Draw) -> Viewing:
    """Each light comes from any side, 35° to 80° high, at 0.6 to 1.4 of its strength, warm or cool."""
    rng = draw.rng("viewing")

    def tinted(colour: Colour, weakest: float, strongest: float) -> Colour:
        warmth, green = rng.uniform(-0.12, 0.12), rng.uniform(-0.03, 0.03)
        r, g, b = np.multiply(colour, (1 + warmth, 1 + green, 1 - warmth)) * rng.uniform(weakest, strongest)
        return r, g, b

    def lit(light: Light) -> Light:
        side_rad, height_rad = rng.uniform(-np.pi, np.pi), np.radians(rng.uniform(35, 80))
        direction = (np.cos(side_rad), np.sin(side_rad), -np.tan(height_rad))
        return Light(direction=direction, colour=tinted(light.colour, 0.6, 1.4), shadows=light.shadows)

    def error() -> Array:
        shift, axis = (vector / np.linalg.norm(vector) for vector in rng.standard_normal((2, 3)))
        return make_pose(CAMERA_ERROR_M * shift, Rotation.from_rotvec(CAMERA_ERROR_RAD * axis))

    return Viewing(
        tinted(scene.ambient, 0.75, 1.15),
        tuple(map(lit, scene.lights)),
        {name: error() for name in scene.cameras},
        int(rng.integers(2**32)),
    )

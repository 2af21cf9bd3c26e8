"""A perfect drive, ray-cast depth views and scripted chunks, for testing the gate without a simulator."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from play_core.files import read_yaml, validate
from play_core.geometry.camera import Camera
from play_core.geometry.poses import make_pose
from play_core.motion.arm import GatedArm
from play_core.motion.chunk import Chunk
from play_core.motion.settings import SafetySettings
from play_core.sensing import ArmState, Observation, View
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robot import load_robot

CONFIG = Path(__file__).parents[2] / "config"
ROBOT = load_robot(CONFIG / "robots" / "panda.yaml")
KINEMATICS = UrdfKinematics(ROBOT)
HOME = KINEMATICS.tcp_pose(KINEMATICS.home_rad)

FRUIT_M = np.array([0.45, -0.15, 0.0275])
FRUIT_RADIUS_M = 0.0275
BOWL_M = np.array([0.5, 0.1, 0.0])
BOWL_RADIUS_M = 0.095
BOWL_DEPTH_M = 0.05
TABLE = ("box", (-0.3, -0.7, -0.05), (1.0, 0.7, 0.0))
BOARD = ("box", (0.3, 0.3, 0.165), (0.6, 0.5, 0.18))
FRUIT = ("ball", tuple(FRUIT_M), FRUIT_RADIUS_M)
BOWL = ("bowl", tuple(BOWL_M), BOWL_RADIUS_M)
THINGS = (TABLE, BOARD, FRUIT, BOWL)


def safety(**changes) -> SafetySettings:
    return validate(SafetySettings, read_yaml(CONFIG / "safety.yaml")["safety"] | changes, "test")


class FakeDrive:
    """Is wherever it was last told to be, plus `offset_rad`, and keeps everything that it was told."""

    def __init__(self, start_rad=KINEMATICS.home_rad):
        self.targets_rad = [np.array(start_rad)]
        self.blocks = []
        self.grips = []
        self.stamp_s = 0.0
        self.width_m = ROBOT.max_opening_m
        self.held_width_m = 0.055
        self.offset_rad = np.zeros(7)
        self.force_n: Callable[[np.ndarray], float] = lambda base_from_tcp: 0.0

    def state(self):
        positions_rad = self.targets_rad[-1] + self.offset_rad
        pose = KINEMATICS.tcp_pose(positions_rad)
        return ArmState(
            self.stamp_s, positions_rad, np.zeros(7), np.zeros(7), self.width_m, pose, self.force_n(pose)
        )

    def follow(self, block):
        self.blocks.append(block)
        self.targets_rad += list(block.positions_rad)
        self.stamp_s += block.period_s * len(block.positions_rad)
        return self.state()

    def grip(self, force_n):
        self.grips.append((force_n, self.state().base_from_tcp[:3, 3], len(self.targets_rad) - 1))
        self.width_m = ROBOT.max_opening_m if force_n is None else self.held_width_m
        self.stamp_s += 0.5
        return self.state()

    @property
    def path_m(self):
        return KINEMATICS.tcp_pose(np.array(self.targets_rad))[:, :3, 3]


def make_arm(things=THINGS, drive=None, on_command=None, **changes):
    drive = drive or FakeDrive()
    arm = GatedArm(drive, KINEMATICS, safety(**changes), on_command)
    arm.set_scene(observe(things))
    return arm, drive


def _camera(eye_m, target_m=(0.45, 0.05, 0.05)):
    forward = np.subtract(target_m, eye_m) / np.linalg.norm(np.subtract(target_m, eye_m))
    right = np.cross(forward, [0, 0, 1]) / np.linalg.norm(np.cross(forward, [0, 0, 1]))
    pose = make_pose(
        eye_m, Rotation.from_matrix(np.stack([right, np.cross(forward, right), forward], axis=1))
    )
    return Camera(640, 480, np.array([[550.0, 0, 319.5], [0, 550, 239.5], [0, 0, 1]]), pose)


CAMERAS = {
    "left": _camera((0.9, 0.5, 0.65)),
    "right": _camera((0.9, -0.5, 0.65)),
    "top": _camera((0.4, 0.0, 0.8)),
}


@cache
def _rays(name):
    pixels = np.stack(np.meshgrid(np.arange(640.0), np.arange(480.0)), axis=-1)
    return (
        (CAMERAS[name].back_project(pixels, np.ones((480, 640))) - CAMERAS[name].position_m)
        .transpose(2, 0, 1)
        .copy()
    )


@cache
def _depth_m(name, thing):
    """The depth of a box, a ball, or a bowl that is the cap of a sphere; infinite where the ray misses."""
    kind, a, b = thing
    eye_m, rays = CAMERAS[name].position_m, _rays(name)
    with np.errstate(divide="ignore", invalid="ignore"):
        if kind == "box":
            low, high = ((np.array(corner) - eye_m)[:, None, None] / rays for corner in (a, b))
            enter, leave = np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)
            return np.where((enter < leave) & (enter > 0), enter, np.inf).astype(np.float32)
        radius_m = b if kind == "ball" else (b**2 + BOWL_DEPTH_M**2) / (2 * BOWL_DEPTH_M)
        offset_m = eye_m - a - (0 if kind == "ball" else np.array([0, 0, radius_m]))
        square, along = (rays**2).sum(axis=0), np.tensordot(offset_m, rays, 1)
        root = np.sqrt(along**2 - square * (offset_m @ offset_m - radius_m**2))
        hits = np.stack([-along - root, -along + root]) / square
        top_m = np.inf if kind == "ball" else a[2] + BOWL_DEPTH_M
        return np.where(eye_m[2] + hits * rays[2] <= top_m, hits, np.inf).min(axis=0).astype(np.float32)


@cache
def observe(things=THINGS):
    """Views with 2 mm of noise, flying pixels along every edge, and holes."""
    random = np.random.default_rng(0)
    views = {}
    for name, camera in CAMERAS.items():
        depth_m = np.min([_depth_m(name, thing) for thing in things], axis=0).clip(max=3)
        beside_m = np.roll(depth_m, 1, axis=1)
        flying = np.abs(beside_m - depth_m) > 0.02
        depth_m[flying] += (beside_m - depth_m)[flying] * random.random(flying.sum())
        depth_m += 0.002 * random.standard_normal(depth_m.shape, dtype=np.float32)
        depth_m[random.random(depth_m.shape, dtype=np.float32) < 0.01] = np.nan
        views[name] = View(camera, np.zeros((480, 640, 3), np.uint8), depth_m)
    return Observation(views)


@cache
def seen_points_m(thing, things=THINGS):
    """The noisy points of one thing, as perception would hand them over."""
    return np.vstack(
        [
            view.points_m(2)[(np.abs(_depth_m(name, thing) - view.depth_m) < 0.008)[::2, ::2]]
            for name, view in observe(things).views.items()
        ]
    )


def down(position_m, yaw_rad=0.0):
    """A pose with the fingers pointing down, opening along the base's y at no yaw."""
    return make_pose(position_m, Rotation.from_euler("z", yaw_rad) * Rotation.from_quat([1, 0, 0, 0]))


def script(*steps, start=HOME, grasping=False, speed_m_s=0.25, loads_m=(), dwell_s=0.6):
    """A 15 Hz chunk that eases from pose to pose. A step is a pose, a position, "grasp" or "open"."""
    poses, flags = [start], [grasping]
    for step in steps:
        if isinstance(step, str):
            count = round(dwell_s * 15)
            poses += [poses[-1]] * 2 * count
            flags += [flags[-1]] * count + [step == "grasp"] * count
            continue
        ends = np.stack([poses[-1], step if np.shape(step) == (4, 4) else down(step)])
        turns = Rotation.from_matrix(ends[:, :3, :3])
        length_m = max(
            np.linalg.norm(ends[1, :3, 3] - ends[0, :3, 3]), 0.2 * (turns[0].inv() * turns[1]).magnitude()
        )
        share = np.linspace(0, 1, int(length_m / speed_m_s * 15) + 5)[1:]
        share = (3 * share**2 - 2 * share**3).clip(0, 1)
        poses += list(
            make_pose(
                ends[0, :3, 3] + share[:, None] * (ends[1] - ends[0])[:3, 3], Slerp([0, 1], turns)(share)
            )
        )
        flags += [flags[-1]] * len(share)
    return Chunk(np.arange(len(poses)) / 15, np.stack(poses), np.array(flags), tuple(loads_m))


def above(position_m, height_m=0.15):
    return np.add(position_m, [0, 0, height_m])


IN_BOWL_M = above(BOWL_M, FRUIT_RADIUS_M + 0.005)
RIM_M = np.add(BOWL_M, [0, -0.085, 0.04])


def fruit_into_bowl(known=True, **options):
    return script(
        *(above(FRUIT_M), FRUIT_M, "grasp", above(FRUIT_M)),
        *(above(IN_BOWL_M), IN_BOWL_M, "open", above(IN_BOWL_M), HOME),
        loads_m=[seen_points_m(FRUIT)] if known else [],
        **options,
    )

"""`bench calibration`: calibrates each camera of the household scene from noisy pictures of the A4 board."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from play_core.calibration.board import Board
from play_core.calibration.detection import find_board
from play_core.calibration.session import WANTED_CAPTURES
from play_core.calibration.solution import Capture, Refused
from play_core.calibration.solver import solve
from play_core.geometry.camera import Camera
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, angle_between, position_of
from play_rigs.assets.noise import noisy_colour
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.board import board_for
from play_rigs.mujoco.board_poses import board_poses
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.robot import Robot, load_robot
from play_rigs.scene import Scene, load_scene

_SEEDS, _QUICK_SEEDS = 10, 2
_TARGET_MM, _TARGET_DEG = 2.0, 0.3
_DISTORTION = np.array([-0.12, 0.06, 0.001, -0.0008, 0.0])
# Between the joint's true angle and its reading: about 0.5 mm and 0.08° at a Panda's fingertips.
_JOINT_NOISE_RAD = 0.0005
# A barrel lens sees beyond the pinhole picture's edges, so more than that is drawn.
_OVERSCAN_PX = 48


def measure(seed: int, quick: bool) -> dict[str, Any]:
    """A refusal counts as a miss of the target, and has no part in the errors."""
    scene, robot = load_scene(), load_robot("panda")
    seeds = range(seed, seed + (_QUICK_SEEDS if quick else _SEEDS))
    errors: dict[str, list[Array]] = {"eye_to_hand": [], "eye_in_hand": []}
    for name, sensor in scene.cameras.items():
        true = sensor.calibrated(np.eye(4)).base_from_camera
        for one, (lens, captures) in zip(seeds, simulated_captures(scene, robot, name, seeds), strict=True):
            try:
                solution = solve(captures, Board(), lens, sensor.mount == "tcp")
            except Refused as reason:
                print(f"{name}, seed {one}: refused: {reason}", file=sys.stderr)
                continue
            found = solution.fit.model.mount_from_camera
            mm = 1000 * np.linalg.norm(position_of(found) - position_of(true))
            degrees = np.degrees(angle_between(found, true))
            print(
                f"{name}, seed {one}: {mm:.2f} mm, {degrees:.3f}°",
                *solution.warnings,
                sep="; ",
                file=sys.stderr,
            )
            mount = "eye_in_hand" if sensor.mount == "tcp" else "eye_to_hand"
            errors[mount].append(np.array([mm, degrees, 1000 * solution.uncertainty[0]]))

    runs, every = len(seeds) * len(scene.cameras), np.reshape(list(chain(*errors.values())), (-1, 3))
    figures: dict[str, Any] = {
        "calibrations": runs,
        "captures_each": WANTED_CAPTURES,
        "refused": runs - len(every),
        "within_target_rate": float((every[:, :2] <= (_TARGET_MM, _TARGET_DEG)).all(axis=1).sum() / runs),
    }
    for prefix, rows in {
        "": every,
        **{f"{mount}_": np.array(rows) for mount, rows in errors.items()},
    }.items():
        for statistic, of in (("median", np.median), ("worst", np.max)):
            for column, unit in enumerate(("mm", "deg")):
                figures[f"{prefix}{statistic}_{unit}"] = float(of(rows[:, column])) if len(rows) else None
    ratios = every[:, 0] / every[:, 2]
    return figures | {"error_over_uncertainty": float(np.sqrt(np.mean(ratios**2))) if len(ratios) else None}


def simulated_captures(
    scene: Scene, robot: Robot, camera: str, seeds: range, board: Board | None = None
) -> Iterator[tuple[Lens, list[Capture]]]:
    """For each seed, what a real rig would give the solver: the lens, and poses as the arm reports them."""
    kinematics, sensor = UrdfKinematics(robot), scene.cameras[camera]
    mounted = board_for(scene, camera, board)
    matrix, width, height = sensor.calibrated(np.eye(4)).matrix, sensor.width, sensor.height
    lens = Lens(width, height, matrix, "plumb_bob", _DISTORTION)
    wide_matrix = matrix + _OVERSCAN_PX * np.array([[0, 0, 1], [0, 0, 1], [0, 0, 0]])
    wide = Lens(
        width + 2 * _OVERSCAN_PX, height + 2 * _OVERSCAN_PX, wide_matrix, lens.model, lens.coefficients
    )
    inside = np.s_[_OVERSCAN_PX:-_OVERSCAN_PX, _OVERSCAN_PX:-_OVERSCAN_PX]
    with MujocoRig(scene, robot, board=mounted) as rig:
        for seed in seeds:
            rig.reset(seed)
            rng, captures = np.random.default_rng([seed, *camera.encode()]), []
            poses_rad = board_poses(
                scene, camera, mounted, kinematics, WANTED_CAPTURES, int(rng.integers(1 << 32))
            )
            for number, positions_rad in enumerate(poses_rad, 1):
                rig.put_arm(positions_rad)
                pose = sensor.calibrated(kinematics.tcp_pose(positions_rad)).base_from_camera
                raw = wide.distorted(rig.picture(Camera(wide.width, wide.height, wide_matrix, pose)))[inside]
                readings = find_board(noisy_colour(raw, sensor.noise, rng), mounted.board, lens)
                reported = kinematics.tcp_pose(rng.normal(positions_rad, _JOINT_NOISE_RAD))
                captures.append(Capture(str(number), reported, readings))
            yield lens, captures

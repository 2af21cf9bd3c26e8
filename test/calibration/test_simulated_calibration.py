import numpy as np
import pytest

from play_cli.bench.calibration import simulated_captures
from play_core.calibration.board import Board
from play_core.calibration.solver import solve
from play_core.geometry.poses import angle_between, position_of
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene


@pytest.mark.parametrize("camera", ["right", "wrist"])
def test_noisy_renders_give_the_camera_within_2_mm_and_0_3_degrees(camera):
    scene = load_scene()
    [(lens, captures)] = simulated_captures(scene, load_robot("panda"), camera, range(100, 101))
    found = solve(captures, Board(), lens, None).fit.model.mount_from_camera
    true = scene.cameras[camera].calibrated(np.eye(4)).base_from_camera
    assert np.linalg.norm(position_of(found) - position_of(true)) < 0.002
    assert angle_between(found, true) < np.radians(0.3)

"""What every rig must do, judged only by what it senses.

To add a rig, add to `RIGS` a function that gives it at home, with its fingers open, facing a table that is
level with its base and holds a light object about 55 mm wide at `GRASP`.
"""

import numpy as np
import pytest
from motion.motion_world import HOME, KINEMATICS, ROBOT, above, script
from rigs.rig_world import GRASP, gated, mujoco_rig

from play_core.errors import MotionStopped, PlayError
from play_core.geometry.poses import angle_between
from play_core.motion.drive import JointBlock

RIGS = {"mujoco": mujoco_rig}
GRASP_M = GRASP[:3, 3]


@pytest.fixture(params=RIGS)
def rig(request):
    return RIGS[request.param]()


def points_m(view):
    return view.points_m().reshape(-1, 3)[np.isfinite(view.depth_m).ravel()]


def test_it_starts_at_rest_at_home_with_a_consistent_state(rig):
    state = rig.state()
    assert state.positions_rad == pytest.approx(KINEMATICS.home_rad, abs=0.002)
    assert state.velocities_rad_s == pytest.approx(np.zeros(7), abs=0.01)
    assert state.base_from_tcp == pytest.approx(KINEMATICS.tcp_pose(state.positions_rad), abs=0.001)
    assert state.gripper_width_m == pytest.approx(ROBOT.max_opening_m, abs=0.001)
    assert state.contact_force_n < 3
    assert 10 < state.torques_nm[3] < 35, "the elbow carries the forearm"


def test_views_are_fresh_and_of_their_calibrated_size(rig):
    state = gated(rig).wait(0.2)
    observation = rig.observe()
    assert observation.stamp_s >= state.stamp_s
    assert len(observation.views) >= 2
    for view in observation.views.values():
        size = (view.camera.height, view.camera.width)
        assert (view.rgb.shape, view.rgb.dtype) == ((*size, 3), np.uint8)
        assert (view.depth_m.shape, view.depth_m.dtype) == (size, np.float32)
        assert view.rgb.std() > 10
        assert np.nanmin(view.depth_m) > 0


def test_every_camera_puts_the_table_and_the_object_in_the_same_place_after_the_arm_has_moved(rig):
    gated(rig).execute(script((0.35, -0.18, 0.35)))
    for view in rig.observe().views.values():
        seen_m = points_m(view)
        near_m = seen_m[(np.linalg.norm(seen_m[:, :2] - GRASP_M[:2], axis=1) < 0.1) & (seen_m[:, 2] < 0.1)]
        assert np.median(near_m[:, 2]) == pytest.approx(0, abs=0.002)
        assert np.median(near_m[near_m[:, 2] > 0.05], axis=0)[:2] == pytest.approx(GRASP_M[:2], abs=0.008)


def test_a_block_takes_its_time_is_tracked_and_is_then_held(rig):
    start = rig.state()
    phase = np.linspace(0, np.pi, 101)[1:, None]
    positions_rad = KINEMATICS.home_rad + 0.1 * (1 - np.cos(phase))
    velocities_rad_s = np.tile(0.1 * np.pi * np.sin(phase), 7)
    for rows in np.split(np.arange(100), [1, 10, 50, 52]):
        state = rig.follow(JointBlock(0.01, positions_rad[rows], velocities_rad_s[rows]))
        assert state.positions_rad == pytest.approx(positions_rad[rows[-1]], abs=0.005)
    assert state.stamp_s - start.stamp_s == pytest.approx(1, abs=0.02)
    assert rig.grip(None).positions_rad == pytest.approx(positions_rad[-1], abs=0.001)


def test_a_target_that_is_not_finite_moves_nothing(rig):
    with pytest.raises(PlayError, match="not finite"):
        rig.follow(JointBlock(0.01, np.full((1, 7), np.nan), np.zeros((1, 7))))
    assert rig.state().base_from_tcp == pytest.approx(HOME, abs=0.002)


def test_empty_fingers_close_fully_and_open_fully(rig):
    assert rig.grip(20).gripper_width_m < 0.001
    assert rig.grip(None).gripper_width_m == pytest.approx(ROBOT.max_opening_m, abs=0.001)


def test_a_grasp_lifts_the_object_off_the_table(rig):
    arm = gated(rig)
    held = arm.execute(script(above(GRASP_M), GRASP, "grasp"))
    assert held.gripper_width_m == pytest.approx(0.055, abs=0.004)
    chunk = script(above(GRASP_M), (0.35, 0.0, 0.3), start=GRASP, grasping=True, speed_m_s=0.4)
    lifted = arm.execute(chunk)
    assert lifted.gripper_width_m == pytest.approx(held.gripper_width_m, abs=0.001)
    assert angle_between(lifted.base_from_tcp, chunk.base_from_tcp[-1]) < 0.01
    seen_m = np.vstack([points_m(view) for view in rig.observe().views.values()])
    assert np.linalg.norm(seen_m - GRASP_M, axis=1).min() > 0.015


def test_pressing_on_something_is_felt_and_stops_the_arm(rig):
    arm = gated(rig)
    arm.execute(script(above(GRASP_M), GRASP, "grasp"))
    with pytest.raises(MotionStopped, match="contact force"):
        arm.execute(script(above(GRASP_M, -0.009), start=GRASP, grasping=True, speed_m_s=0.03))
    assert 10 < arm.wait(0.2).contact_force_n < 70

"""What every rig must do, judged only by what it senses. `contract_rigs.py` has the rigs."""

import numpy as np
import pytest
from motion.motion_world import HOME, KINEMATICS, ROBOT, above, safety, script
from rigs.contract_rigs import RIGS
from rigs.rig_world import GRASP

from play_core.errors import MotionStopped, PlayError
from play_core.geometry.poses import angle_between
from play_core.motion.arm import GatedArm
from play_core.motion.drive import JointBlock

GRASP_M = GRASP[:3, 3]


@pytest.fixture(scope="module", params=RIGS)
def fresh(request, tmp_path_factory):
    with RIGS[request.param](tmp_path_factory.mktemp(request.param)) as fresh:
        yield fresh


@pytest.fixture
def rig_and_kinematics(fresh):
    return fresh()


@pytest.fixture
def rig(rig_and_kinematics):
    return rig_and_kinematics[0]


@pytest.fixture
def arm(rig_and_kinematics):
    rig, kinematics = rig_and_kinematics
    arm = GatedArm(rig, kinematics, safety())
    arm.set_scene(rig.observe())
    return arm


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


def test_views_are_fresh_and_of_their_calibrated_size(rig, arm):
    state = arm.wait(0.2)
    observation = rig.observe()
    assert observation.stamp_s >= state.stamp_s
    assert len(observation.views) >= 2
    for view in observation.views.values():
        size = (view.camera.height, view.camera.width)
        assert (view.rgb.shape, view.rgb.dtype) == ((*size, 3), np.uint8)
        assert (view.depth_m.shape, view.depth_m.dtype) == (size, np.float32)
        assert view.rgb.std() > 10
        assert np.nanmin(view.depth_m) > 0


def test_every_camera_puts_the_table_and_the_object_in_the_same_place_after_the_arm_has_moved(rig, arm):
    arm.execute(script((0.35, -0.18, 0.35)))
    for view in rig.observe().views.values():
        seen_m = points_m(view)
        near_m = seen_m[(np.linalg.norm(seen_m[:, :2] - GRASP_M[:2], axis=1) < 0.1) & (seen_m[:, 2] < 0.1)]
        assert np.median(near_m[:, 2]) == pytest.approx(0, abs=0.002)
        assert np.median(near_m[near_m[:, 2] > 0.05], axis=0)[:2] == pytest.approx(GRASP_M[:2], abs=0.008)


def test_a_path_takes_its_time_is_tracked_and_is_then_held(rig):
    start = rig.state()
    phase = np.linspace(0, 2 * np.pi, 101)[:, None]
    path_rad = KINEMATICS.home_rad + 0.1 / np.pi * (phase - np.sin(phase))
    velocities_rad_s = np.tile(0.2 * (1 - np.cos(phase)), 7)
    for rows in np.split(np.arange(1, 101), [1, 10, 50, 52]):
        ahead_rad = path_rad if rows[0] == 1 else None
        state = rig.follow(JointBlock(0.01, path_rad[rows], velocities_rad_s[rows], ahead_rad))
        # A real arm does not wait between blocks, and says what it is aiming at by then.
        target_rad = path_rad[rows[-1]] if state.target_rad is None else state.target_rad
        assert (target_rad >= path_rad[rows[-1]] - 0.001).all()
        assert state.positions_rad == pytest.approx(target_rad, abs=0.005)
    elapsed_s = state.stamp_s - start.stamp_s
    assert elapsed_s > 0.98
    assert elapsed_s < 1.02 or state.target_rad is not None
    assert rig.grip(None).positions_rad == pytest.approx(path_rad[-1], abs=0.001)


def test_a_cancelled_motion_comes_to_rest_on_its_path_and_can_be_parked(rig, arm):
    goal_m, shares = np.array([0.45, -0.3, 0.4]), []
    with pytest.raises(MotionStopped, match="cancelled"):
        arm.execute(script(goal_m, speed_m_s=0.05), lambda: len(shares) > 3, shares.append)
    state = arm.wait(0.1)
    assert state.velocities_rad_s == pytest.approx(np.zeros(7), abs=0.02)
    gone_m, way_m = state.base_from_tcp[:3, 3] - HOME[:3, 3], goal_m - HOME[:3, 3]
    assert 0 < (share := gone_m @ way_m / (way_m @ way_m)) < 0.9
    assert gone_m == pytest.approx(share * way_m, abs=0.003)
    assert arm.park().base_from_tcp == pytest.approx(HOME, abs=0.003)


def test_a_target_that_is_not_finite_moves_nothing(rig):
    with pytest.raises(PlayError, match="not finite"):
        rig.follow(JointBlock(0.01, np.full((1, 7), np.nan), np.zeros((1, 7))))
    assert rig.state().base_from_tcp == pytest.approx(HOME, abs=0.002)


def test_empty_fingers_close_fully_and_open_fully(rig):
    assert rig.grip(20).gripper_width_m < 0.001
    assert rig.grip(None).gripper_width_m == pytest.approx(ROBOT.max_opening_m, abs=0.001)


def test_a_grasp_lifts_the_object_off_the_table(rig, arm):
    held = arm.execute(script(above(GRASP_M), GRASP, "grasp"))
    assert held.gripper_width_m == pytest.approx(0.055, abs=0.004)
    chunk = script(above(GRASP_M), (0.35, 0.0, 0.3), start=GRASP, grasping=True, speed_m_s=0.4)
    lifted = arm.execute(chunk)
    assert lifted.gripper_width_m == pytest.approx(held.gripper_width_m, abs=0.001)
    assert angle_between(lifted.base_from_tcp, chunk.base_from_tcp[-1]) < 0.01
    seen_m = np.vstack([points_m(view) for view in rig.observe().views.values()])
    assert np.linalg.norm(seen_m - GRASP_M, axis=1).min() > 0.015


def test_pressing_on_something_is_felt_and_stops_the_arm(arm):
    arm.execute(script(above(GRASP_M), GRASP, "grasp"))
    with pytest.raises(MotionStopped, match="contact force"):
        arm.execute(script(above(GRASP_M, -0.009), start=GRASP, grasping=True, speed_m_s=0.03))
    assert 3 < arm.wait(0.2).contact_force_n < 70, "it is still in contact"

"""The gate keeps a chunk's path, and changes only its pace."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion.motion_references import (
    assert_within_limits,
    frames,
    gaps_to_line_m,
    hand_speeds_m_s,
    hand_velocities,
    seeded,
)
from motion.motion_world import (
    FRUIT_M,
    HOME,
    IN_BOWL_M,
    KINEMATICS,
    ROBOT,
    above,
    down,
    fruit_into_bowl,
    make_arm,
    safety,
    script,
)
from scipy.spatial.transform import Rotation

from play_core.motion.chunk import Chunk

HOME_M = HOME[:3, 3]
JOINTS = st.tuples(*map(st.floats, ROBOT.limits.lower_rad, ROBOT.limits.upper_rad))
OPEN_AIR = st.builds(
    down, st.tuples(st.floats(0.35, 0.55), st.floats(-0.3, 0.2), st.floats(0.28, 0.5)), st.floats(-1, 1)
)


def knots(times_s, poses, grasping=None):
    grasping = np.zeros(len(poses), bool) if grasping is None else np.array(grasping)
    return Chunk(np.array(times_s, float), np.array(poses), grasping)


@seeded(50)
@given(JOINTS)
def test_kinematics_agree_with_the_published_geometry(positions_rad):
    expected = frames(positions_rad)
    assert KINEMATICS.tcp_pose(np.array(positions_rad)) == pytest.approx(expected.pop("tcp")[0], abs=1e-6)
    poses = dict(
        zip(KINEMATICS.link_names, KINEMATICS.link_poses(np.array(positions_rad), 0.08), strict=True)
    )
    for link, (pose,) in expected.items():
        assert poses[link] == pytest.approx(pose, abs=1e-6)


@seeded(20)
@given(st.lists(st.tuples(st.sampled_from([1e-4, 0.02, 0.3, 1.5]), OPEN_AIR), min_size=1, max_size=3))
def test_any_pace_is_followed_on_the_path_within_limits_and_never_faster(steps):
    chunk = knots(np.cumsum([0, *(step_s for step_s, _ in steps)]), [HOME, *(pose for _, pose in steps)])
    arm, drive = make_arm()
    state = arm.execute(chunk)
    assert_within_limits(drive.targets_rad)
    poses, corners_m = frames(np.array(drive.targets_rad))["tcp"], chunk.base_from_tcp[:, :3, 3]
    assert gaps_to_line_m(poses[:, :3, 3], corners_m).max() < 0.005
    assert gaps_to_line_m(corners_m, poses[:, :3, 3]).max() < 0.008
    assert poses[-1] == pytest.approx(chunk.base_from_tcp[-1], abs=1e-3)
    assert state.stamp_s >= chunk.times_s[-1]


def test_a_turn_on_the_spot_keeps_its_rate():
    arm, drive = make_arm()
    arm.execute(knots([0, 1.5], [HOME, down(HOME_M, 1.2)]))
    assert np.linalg.norm(hand_velocities(drive.targets_rad)[1], axis=1).max() == pytest.approx(0.8, rel=0.02)


def test_a_hurried_turn_is_slowed_though_the_hand_hardly_travels():
    arm, drive = make_arm()
    state = arm.execute(knots([0, 0.05], [HOME, down(above(HOME_M, 0.001), 1.2)]))
    assert_within_limits(drive.targets_rad)
    assert Rotation.from_matrix(state.base_from_tcp[:3, :3].T @ HOME[:3, :3]).magnitude() == pytest.approx(
        1.2, abs=1e-3
    )


@pytest.mark.parametrize("gap_m", [0.0, 0.0003, 0.002])
def test_a_very_short_segment_between_a_grasp_and_a_release_is_kept(gap_m):
    start, end = down(above(HOME_M, -0.05)), down(above(HOME_M, -0.05 - gap_m))
    arm, drive = make_arm()
    arm.execute(knots([0, 0.5, 0.501, 1], [HOME, start, end, HOME], [False, True, False, False]))
    (grasp_n, grasp_m, _), (release_n, release_m, _) = drive.grips
    assert (grasp_n, release_n) == (safety().grasp_force_n, None)
    assert grasp_m == pytest.approx(start[:3, 3], abs=1e-4)
    assert release_m == pytest.approx(end[:3, 3], abs=1e-4)
    assert_within_limits(drive.targets_rad)


@pytest.mark.parametrize("at_s", [0.5, 0.535, 0.54, 0.55])
def test_a_quick_poke_between_two_samples_is_kept(at_s):
    arm, drive = make_arm()
    tip = down(above(HOME_M, -0.015))
    arm.execute(knots([0, at_s, at_s + 0.001, at_s + 0.002, 1], [HOME, HOME, tip, HOME, HOME]))
    assert drive.path_m[:, 2].min() == pytest.approx(tip[2, 3], abs=0.005)
    assert_within_limits(drive.targets_rad)


def test_a_chunk_of_one_pose_can_work_the_gripper():
    arm, drive = make_arm()
    assert arm.execute(knots([0], [HOME], [True])).gripper_width_m == drive.held_width_m
    assert drive.path_m == pytest.approx(np.tile(HOME_M, (len(drive.path_m), 1)))


def test_a_chunk_that_starts_a_little_way_off_is_led_into():
    start = down(above(HOME_M, -0.02), 0.1)
    arm, drive = make_arm()
    arm.execute(script(above(FRUIT_M), start=start))
    assert_within_limits(drive.targets_rad)
    assert gaps_to_line_m([start[:3, 3]], drive.path_m)[0] < 0.005


@pytest.mark.parametrize("known", [True, False])
def test_a_pick_and_place_grips_at_rest_and_is_slow_and_closely_watched_near_surfaces(known):
    arm, drive = make_arm()
    arm.execute(fruit_into_bowl(known, speed_m_s=0.6))
    assert_within_limits(drive.targets_rad)
    speeds_m_s, heights_m = hand_speeds_m_s(drive.targets_rad), drive.path_m[1:, 2]
    for (_, position_m, row), wanted_m in zip(drive.grips, (FRUIT_M, IN_BOWL_M), strict=True):
        assert position_m == pytest.approx(wanted_m, abs=1e-4)
        assert speeds_m_s[row - 1 : row + 1].max() < 0.01
    assert speeds_m_s[heights_m < 0.045].max() <= safety().near_speed_m_s
    assert speeds_m_s.max() > 0.5
    low = [block for block in drive.blocks if frames(block.positions_rad)["tcp"][:, 2, 3].min() < 0.028]
    assert max(len(block.positions_rad) for block in low) == 2
    assert max(len(block.positions_rad) for block in drive.blocks) == 10

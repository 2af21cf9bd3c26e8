"""Parking on a perfect drive. test/rigs/test_recovery.py does it with contact physics."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion.motion_references import assert_within_limits, seeded
from motion.motion_world import (
    FRUIT_M,
    KINEMATICS,
    TABLE,
    THINGS,
    FakeDrive,
    above,
    fruit_into_bowl,
    make_arm,
    observe,
    script,
)

from play_core.errors import MotionRefused, MotionStopped


def assert_parks(arm, drive):
    state = arm.park()
    assert state.positions_rad == pytest.approx(KINEMATICS.home_rad, abs=1e-6)
    assert state.gripper_width_m == KINEMATICS.max_opening_m
    assert_within_limits(drive.targets_rad, braking=True)


def test_an_arm_at_home_stays_still():
    arm, drive = make_arm()
    arm.park()
    assert (drive.blocks, drive.grips) == ([], [])


@seeded(8)
@given(st.floats(0.3, 8.5))
def test_after_a_cancel_at_any_moment_the_load_is_put_back_and_the_arm_goes_home(cancel_s):
    arm, drive = make_arm()
    with pytest.raises(MotionStopped):
        arm.execute(fruit_into_bowl(), lambda: drive.stamp_s > cancel_s)
    was_holding = len(drive.grips) == 1
    assert_parks(arm, drive)
    if was_holding:
        assert drive.grips[-1][1] == pytest.approx(FRUIT_M, abs=0.005)


def test_fingers_that_closed_on_nothing_open_at_home():
    arm, drive = make_arm()
    drive.held_width_m = 0.0
    arm.execute(script(above(FRUIT_M), FRUIT_M, "grasp"))
    assert_parks(arm, drive)
    assert drive.grips[-1][2] == len(drive.targets_rad) - 1


def test_a_pressed_arm_may_back_away_but_not_press_harder():
    for gain_n_m in (-500, 500):
        arm, drive = make_arm()
        arm.execute(script(above(FRUIT_M), FRUIT_M))
        drive.force_n = lambda pose, gain_n_m=gain_n_m: max(70 + gain_n_m * (pose[2, 3] - FRUIT_M[2]), 0)
        if gain_n_m < 0:
            assert_parks(arm, drive)
        else:
            with pytest.raises(MotionStopped, match="contact force"):
                arm.park()
            assert drive.state().contact_force_n < 90


def test_a_load_that_has_slipped_down_is_let_go_where_it_lands():
    arm, drive = make_arm()
    arm.execute(script(above(FRUIT_M), FRUIT_M, "grasp", above(FRUIT_M)))
    landing_m = FRUIT_M[2] + 0.025
    drive.force_n = lambda pose: 1e4 * max(landing_m - pose[2, 3], 0) * (drive.width_m < 0.07)
    assert_parks(arm, drive)
    assert drive.grips[-1][1][2] == pytest.approx(landing_m - 0.005, abs=0.005)


def test_a_load_of_unknown_origin_is_set_down_on_what_lies_below():
    arm, drive = make_arm()
    held_m = (0.45, 0.38, 0.3)
    arm.execute(script(held_m))
    drive.width_m = 0.055
    restarted, _ = make_arm((*THINGS, ("ball", held_m, 0.0275)), drive)
    assert_parks(restarted, drive)
    assert drive.grips[-1][1] == pytest.approx([0.45, 0.38, 0.18 + 0.0275], abs=0.01)


def test_the_hand_backs_out_from_under_a_board():
    drive = FakeDrive([0, 0.2, 0, -2.4, 0, 3.72, 0.785])
    x_m, _, z_m = drive.state().base_from_tcp[:3, 3]
    board = ("box", (x_m - 0.06, -0.2, z_m + 0.13), (x_m + 0.2, 0.2, z_m + 0.14))
    assert_parks(*make_arm((TABLE, board), drive))
    assert drive.path_m[drive.path_m[:, 2] > z_m + 0.13, 0].max() < x_m - 0.06


def test_parking_is_refused_where_home_is_blocked_or_the_scene_is_stale():
    arm, drive = make_arm()
    arm.execute(script(above(FRUIT_M)))
    sent = len(drive.blocks)
    arm.set_scene(observe((*THINGS, ("ball", (0.307, 0.0, 0.5), 0.04))))
    with pytest.raises(MotionRefused, match=r"no way home: .* observed scene"):
        arm.park()
    drive.stamp_s += 1000
    with pytest.raises(MotionRefused, match="observe it again"):
        arm.park()
    assert len(drive.blocks) == sent


def test_an_arm_that_was_pushed_parks_from_where_it_is():
    arm, drive = make_arm()
    arm.execute(script(above(FRUIT_M)))
    drive.targets_rad = [drive.targets_rad[-1] + np.eye(7)[0] * 0.2]
    assert_parks(arm, drive)


def test_a_wrist_near_its_limit_goes_home_without_a_straight_line():
    arm, drive = make_arm((TABLE,))
    drive.targets_rad = [np.array([0.014, 0.406, 0.475, -1.911, -2.198, 3.618, -1.372])]
    assert_parks(arm, drive)

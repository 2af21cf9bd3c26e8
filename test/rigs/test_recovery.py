"""Attempts that go wrong under contact physics, and parking after them."""

import numpy as np
import pytest
from motion.motion_world import KINEMATICS, ROBOT, down
from rigs.rig_world import GRASP, LAYOUT, ON_SHELF, SCENE, carry, gated, mujoco_rig

from play_core.errors import MotionStopped
from play_core.facts import Fact
from play_core.geometry.poses import make_pose
from play_rigs.referee import Referee


def assert_parks(rig, arm, place="table"):
    state = arm.park()
    assert state.positions_rad == pytest.approx(KINEMATICS.home_rad, abs=0.002)
    assert state.gripper_width_m == pytest.approx(ROBOT.max_opening_m, abs=0.001)
    assert Referee(SCENE, rig).holds(Fact("pineapple", place))


def cancel_in_mid_air(rig, arm):
    def is_high():
        return rig.state().gripper_width_m < 0.06 and rig.state().base_from_tcp[2, 3] > 0.2

    with pytest.raises(MotionStopped, match="cancelled"):
        arm.execute(carry(), is_high)
    assert rig.truth()["pineapple"].base_from_body[2, 3] > 0.2


def test_a_missed_grasp_moves_nothing():
    rig = mujoco_rig()
    arm = gated(rig)
    with pytest.raises(MotionStopped, match="cancelled"):
        arm.execute(carry(make_pose([0, 0, 0.045]) @ GRASP), lambda: rig.state().gripper_width_m < 0.001)
    assert_parks(rig, arm)
    assert rig.truth()["pineapple"].base_from_body == pytest.approx(LAYOUT["pineapple"], abs=0.002)


@pytest.mark.parametrize("looks_again", [False, True])
def test_a_load_cancelled_in_mid_air_is_put_back(looks_again):
    rig = mujoco_rig()
    arm = gated(rig)
    cancel_in_mid_air(rig, arm)
    if looks_again:
        arm.set_scene(rig.observe())
    assert_parks(rig, arm)
    assert rig.truth()["pineapple"].base_from_body[:3, 3] == pytest.approx(
        LAYOUT["pineapple"][:3, 3], abs=0.003
    )


def test_a_load_is_set_down_gently_after_a_restart():
    rig = mujoco_rig()
    cancel_in_mid_air(rig, gated(rig))
    saved = rig.save_state()
    rig = mujoco_rig()
    rig.restore_state(saved)
    states = []
    rig.on_state = states.append
    assert_parks(rig, gated(rig))
    assert next(state for state in states if state.gripper_width_m > 0.06).base_from_tcp[2, 3] < 0.04


def test_a_load_pressed_onto_the_shelf_is_taken_back():
    rig = mujoco_rig()
    arm = gated(rig)
    with pytest.raises(MotionStopped, match="contact force"):
        arm.execute(carry(release=make_pose([0, 0, -0.012]) @ ON_SHELF))
    assert_parks(rig, arm)


def test_a_finger_that_lands_on_a_moved_object_stops_with_bounded_force_and_backs_off():
    rig = mujoco_rig()
    arm = gated(rig)
    rig.arrange({"pineapple": make_pose([0, 0.047, 0]) @ LAYOUT["pineapple"]})
    states = []
    rig.on_state = states.append
    with pytest.raises(MotionStopped, match="contact force"):
        arm.execute(carry(release=down([0.35, -0.05, 0.029])))
    assert_parks(rig, arm)
    assert np.max([state.contact_force_n for state in states]) < 100

"""Each kind of refusal names its cause, and comes before any motion."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion.motion_references import gaps_to_point_m, seeded
from motion.motion_world import (
    BOWL,
    FRUIT,
    FRUIT_M,
    HOME,
    KINEMATICS,
    RIM_M,
    TABLE,
    THINGS,
    FakeDrive,
    above,
    down,
    fruit_into_bowl,
    make_arm,
    observe,
    safety,
    script,
    seen_points_m,
)

from play_core.errors import BadInput, MotionRefused
from play_core.geometry.poses import make_pose
from play_core.motion.arm import GatedArm
from play_core.motion.chunk import Chunk
from play_core.motion.rates import RateLimits
from play_core.sensing import Observation

REACH = script(above(FRUIT_M))
LOW_SWEEP = script((0.45, 0.0, 0.15), (0.45, -0.15, 0.15))
GRASP = script(above(FRUIT_M), FRUIT_M, "grasp")


def assert_refused(chunk, cause, arm_and_drive=None):
    arm, drive = arm_and_drive or make_arm()
    for call in (arm.check, arm.execute):
        with pytest.raises(MotionRefused, match=cause):
            call(chunk)
    assert (drive.blocks, drive.grips) == ([], [])


def spoilt(field, index, value):
    array = getattr(REACH, field).copy()
    array[index] = value
    return replace(REACH, **{field: array})


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [
        (Chunk(np.zeros(0), np.zeros((0, 4, 4)), np.zeros(0, bool)), "shapes"),
        (replace(REACH, grasping=REACH.grasping[1:]), "shapes"),
        (replace(REACH, grasping=np.full(len(REACH.times_s), 0.0799)), "not bool"),
        (spoilt("times_s", 3, np.nan), "knot 3 .* not finite"),
        (spoilt("base_from_tcp", (-1, 0, 3), np.nan), "not finite"),
        (spoilt("base_from_tcp", (4, 1, 1), np.inf), "knot 4 .* not finite"),
        (spoilt("times_s", 5, 0.1), "must rise .* knot 5"),
        (spoilt("times_s", 0, -1), "must rise from 0"),
        (spoilt("times_s", -1, 1e6), "would take"),
        (spoilt("base_from_tcp", (2, 0, 0), -1), "not a rigid"),
        (spoilt("base_from_tcp", (2, 0, 0), 1e200), "not a rigid"),
        (spoilt("base_from_tcp", (-1, 0, 3), 450), "out of reach, over 450 m"),
        (replace(REACH, loads_m=(np.zeros((1, 3)),)), "1 loads for 0 grasps"),
        (replace(GRASP, loads_m=(np.full((5, 3), np.nan),)), "load 0 .* finite"),
        (replace(GRASP, loads_m=(np.full((5, 3), 40.0),)), "load 0 .* reaches 40 m"),
        (script(above(FRUIT_M), start=down(above(HOME[:3, 3], -0.05))), "starts 50.0 mm"),
        (script(above(FRUIT_M), start=down(HOME[:3, 3], 0.3)), "0.300 rad from the hand"),
        (script((0.95, 0, 0.4)), "out of reach: the hand misses|panda_joint4 would be"),
        (script(down(HOME[:3, 3], -1.5), down(HOME[:3, 3], -3)), "panda_joint7 would be at .* outside"),
        (script(above((0.35, -0.3, 0)), (0.35, -0.3, -0.001)), "finger would be .* into the observed scene"),
        (script((0.45, 0.1, 0.11), (0.45, 0.23, 0.11)), "panda_hand would be .* the observed scene"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_chunk_is_refused(chunk, cause):
    assert_refused(chunk, cause)


def test_a_fault_at_the_very_end_refuses_the_grasp_before_it_too():
    assert_refused(script(above(FRUIT_M), FRUIT_M, "grasp", above(FRUIT_M), (1.0, 0, 0.3)), "reach|joint")


def test_the_hand_may_not_meet_the_robot_itself():
    drive = FakeDrive([0, 0.02, 0, -2.55, 0, 0.91, 0.8])
    start = drive.state().base_from_tcp
    far = (("box", (0.7, -0.1, -0.05), (0.9, 0.1, 0.0)),)
    chunk = script(start @ make_pose([0, 0, 0.1]), start=start)
    assert_refused(chunk, "finger would be .* panda_link1 at", make_arm(far, drive, keep_out=[]))


def test_the_elbow_may_not_enter_a_keep_out_box_that_the_hand_misses():
    box = {"name": "lamp", "lower_m": [0.05, -0.3, 0.6], "upper_m": [0.1, -0.2, 0.7]}
    chunk = script((0.3, -0.2, 0.25), (0.1, -0.5, 0.25))
    make_arm()[0].check(chunk)
    assert_refused(chunk, r"panda_link\d .* keep-out box 'lamp'", make_arm(keep_out=[box]))


def test_what_is_fixed_to_the_hand_is_checked():
    camera = {"name": "the camera", "lower_m": [0.06, -0.02, -0.05], "upper_m": [0.1, 0.02, 0.05]}
    make_arm()[0].check(GRASP)
    assert_refused(GRASP, "the camera would be", make_arm(hand_attachments=[camera]))


def test_a_load_may_not_be_pushed_into_a_surface_that_the_hand_clears():
    def bowl_to(x_m, y_m, z_m):
        steps = above(RIM_M), RIM_M, "grasp", above(RIM_M, 0.25), (x_m, y_m, 0.29), (x_m, y_m, z_m)
        return script(*steps, loads_m=[seen_points_m(BOWL)])

    make_arm()[0].check(bowl_to(0.45, 0.18, 0.225))
    assert_refused(bowl_to(0.45, 0.18, 0.19), "the load would be .* into the observed scene")


def test_a_load_that_is_not_at_the_fingers_stays_an_obstacle():
    elsewhere_m = np.add(FRUIT_M, [0, -0.2, 0.01])
    steps = above(elsewhere_m), elsewhere_m, "grasp", np.add(FRUIT_M, [0, 0.02, 0.01])
    assert_refused(script(*steps, loads_m=[seen_points_m(FRUIT)]), "into the observed scene")


def test_what_has_been_put_down_is_an_obstacle_where_it_now_is():
    there_m = np.add(FRUIT_M, [0, -0.2, 0])
    moved = above(FRUIT_M), FRUIT_M, "grasp", above(FRUIT_M), above(there_m), there_m, "open", above(there_m)

    def finger_onto(position_m):
        beside_m = np.add(position_m, [0, 0.045, 0])
        return script(*moved, above(beside_m), beside_m, loads_m=[seen_points_m(FRUIT)])

    make_arm()[0].check(finger_onto(FRUIT_M))
    assert_refused(finger_onto(there_m), "finger would be .* into the observed scene")


@cache
def driven(chunk):
    arm, drive = make_arm((TABLE,))
    arm.execute(chunk)
    return drive


@seeded(14)
@given(st.floats(0.3, 0.6), st.floats(-0.35, -0.2), st.floats(0.1, 0.4))
def test_no_link_touches_a_ball_on_a_path_that_passes_and_a_far_ball_refuses_nothing(x_m, y_m, z_m):
    chunk, radius_m = LOW_SWEEP, 0.04
    drive = driven(chunk)
    gaps_m = gaps_to_point_m(np.array(drive.targets_rad[::5]), (x_m, y_m, z_m))
    hand_m, arm_m = gaps_m.pop("panda_hand") - radius_m, min(gaps_m.values()) - radius_m
    try:
        make_arm((TABLE, ("ball", (x_m, y_m, z_m), radius_m)))[0].check(chunk)
    except MotionRefused:
        fingers_m = np.linalg.norm(drive.path_m - (x_m, y_m, z_m), axis=1).min() - 0.07 - radius_m
        assert min(hand_m, arm_m, fingers_m) < 0.025
    else:
        # No camera sees a ball's underside.
        assert min(hand_m, arm_m) > -0.015


def test_nothing_moves_until_a_scene_has_been_seen_in_depth():
    drive = FakeDrive()
    arm = GatedArm(drive, KINEMATICS, safety())
    assert_refused(REACH, "no scene", (arm, drive))
    for depth_m in (None, np.full((480, 640), np.nan, np.float32)):
        arm.set_scene(
            Observation({name: replace(view, depth_m=depth_m) for name, view in observe().views.items()})
        )
        assert_refused(REACH, "no scene", (arm, drive))


@pytest.mark.parametrize("stamp_s", [-500.0, 500.0, np.nan])
def test_a_scene_from_another_time_is_refused(stamp_s):
    arm, drive = make_arm()
    arm.set_scene(replace(observe(THINGS), stamp_s=stamp_s))
    assert_refused(REACH, "observe it again", (arm, drive))


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("offset_rad", np.eye(7)[2] * 0.05, "panda_joint3 is 0.050 rad from its target"),
        ("offset_rad", np.eye(7)[2] * np.nan, "not finite"),
        ("force_n", lambda _: 55.0, "contact force is 55.0 N"),
        ("force_n", lambda _: np.nan, "not finite"),
    ],
)
def test_an_arm_in_a_bad_state_is_refused(field, value, cause):
    arm, drive = make_arm()
    arm.wait(0)
    setattr(drive, field, value)
    assert_refused(fruit_into_bowl(), cause, (arm, drive))


def test_a_rate_that_is_not_a_number_fails_its_check():
    targets_rad = np.tile(KINEMATICS.home_rad, (6, 1))
    limits = RateLimits(KINEMATICS, safety(), 0.5)
    assert limits.worst(targets_rad) is None
    targets_rad[3, 0] = np.nan
    assert limits.worst(targets_rad).stretch == np.inf


@pytest.mark.parametrize("seconds", [-1, np.nan, 1e9])
def test_a_wait_must_have_an_end(seconds):
    with pytest.raises(MotionRefused, match="cannot wait"):
        make_arm()[0].wait(seconds)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"velocity_share": 1.2}, "velocity_share"),
        ({"max_contact_force_n": np.nan}, "max_contact_force_n"),
        ({"braking_share": 0.4}, "braking_share must be above"),
        ({"near_speed": 0.1}, "did you mean near_speed_m_s"),
        ({"keep_out": [{"name": "a", "lower_m": [1, 0, 0], "upper_m": [0, 1, 1]}]}, "keep_out.0"),
    ],
)
def test_unsafe_settings_are_bad_input(change, cause):
    with pytest.raises(BadInput, match=cause):
        safety(**change)

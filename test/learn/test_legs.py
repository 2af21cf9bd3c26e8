"""How episodes become actions, and actions poses."""

import numpy as np
import pytest
from builders import DOWN, HELD_M, HOME, OPEN_M, PICK, PLACE, UP, pick_and_place, through
from hypothesis import given
from hypothesis import strategies as st
from learn.learn_world import EMPTY_M
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import angle_between, make_pose, position_of
from play_learn.policy import actions
from play_learn.policy.episodes import motion_of
from play_learn.policy.legs import Motion, legs_of, moments_of


def ends_m(motion, legs):
    return position_of(motion.hands[[leg.last for leg in legs]])


@given(st.integers(0, 2**32), st.floats(-5.0, 5.0), st.booleans())
def test_an_action_ends_where_its_leg_does_and_turns_the_same_way_round(seed, twist_rad, is_anchored):
    rng, shares = np.random.default_rng(seed), np.linspace(0, 1, 80)
    turns = Rotation.from_rotvec(np.outer(shares, [0, 0, twist_rad])) * Rotation.random(rng=rng)
    poses = make_pose(HOME + np.outer(shares, rng.uniform(-0.3, 0.3, 3)), turns)
    motion = Motion(shares, poses, np.full(80, OPEN_M), poses, shares == 1)
    rows, offsets, left_m, _ = moments_of(motion, legs_of(motion, EMPTY_M)[0])
    things_m, anchors = rng.uniform(-1, 1, (1, 2, 3)), np.array([[False, is_anchored]])
    (values,) = actions.encode(poses[rows[:1]], offsets[:1], np.array([[True, False]]), anchors, things_m)
    action = actions.Action.decoded(poses[rows[0]], values, things_m[0])
    pushed = actions.Action.decoded(poses[rows[0]], values, things_m[0] + 0.05)
    assert pushed.offsets[-1, :3] - action.offsets[-1, :3] == pytest.approx([0.05 * is_anchored] * 3)
    assert (action.toggles, action.finishes, action.length_m) == (
        True,
        False,
        pytest.approx(left_m[0], abs=1e-4),
    )
    path = action.poses(np.linspace(0, action.length_m, 80 - rows[0]))
    assert position_of(path) == pytest.approx(position_of(poses[rows[0] :]), abs=0.001)
    assert angle_between(path, poses[rows[0] :]).max() < 0.02


def test_a_pick_and_place_has_two_legs_and_no_way_home():
    legs = legs_of(motion := motion_of(pick_and_place()), EMPTY_M)
    assert [(leg.grasping, leg.toggles, leg.finishes, leg.holds) for leg in legs] == [
        (False, True, False, True),
        (True, True, True, True),
    ]
    assert ends_m(motion, legs) == pytest.approx(np.array([PICK, PLACE]), abs=0.002)


def test_a_pause_is_one_moment():
    stops = [
        (0, HOME, OPEN_M),
        (1, PICK + UP, OPEN_M),
        (1, PICK, OPEN_M),
        (0.4, PICK, HELD_M),
        (1, PICK + UP, HELD_M),
    ]
    brisk, slow = (
        motion_of(through(*stops)),
        motion_of(through(*stops[:2], (5, PICK + UP, OPEN_M), *stops[2:])),
    )
    assert len(moments_of(slow, legs_of(slow, EMPTY_M)[0])[0]) == len(
        moments_of(brisk, legs_of(brisk, EMPTY_M)[0])[0]
    )


def test_a_missed_grasp_is_an_earlier_try_and_the_next_begins_at_home():
    miss = PICK + np.array([0.05, 0, 0])
    trajectory = through(
        (0, HOME, OPEN_M), (2, miss, OPEN_M), (0.4, miss, 0),
        (2, HOME, 0), (0.4, HOME, OPEN_M), (1, HOME, OPEN_M),
        (2, PICK, OPEN_M), (0.4, PICK, HELD_M), (2, PLACE, HELD_M), (0.4, PLACE, OPEN_M), (2, HOME, OPEN_M),
    )  # fmt: skip
    legs = legs_of(motion := motion_of(trajectory), EMPTY_M)
    assert [(leg.holds, leg.is_last_try) for leg in legs] == [(False, False)] * 2 + [(True, True)] * 2
    assert np.linalg.norm(position_of(motion.hands[legs[2].first]) - HOME) < 0.02


def test_work_without_a_grasp_is_kept_up_to_its_last_stroke():
    near = PICK + np.array([-0.1, 0.05, 0])
    stops = [HOME, PICK, near, PICK, near, near + UP, HOME]
    (leg,) = legs_of(
        motion := motion_of(through(*((2 * bool(row), one, OPEN_M) for row, one in enumerate(stops)))),
        EMPTY_M,
    )
    assert (leg.toggles, leg.finishes) == (False, True)
    assert motion.times_s[leg.last] >= 6
    assert motion.hands[leg.last][:3, :3] == pytest.approx(DOWN.as_matrix())
    assert np.linalg.norm(ends_m(motion, [leg]) - HOME) > 0.3

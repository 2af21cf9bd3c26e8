"""Where imagined trials start, and how a policy explores in them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world.world_world import DOWN, block, start_with

from play_core.geometry.poses import make_pose
from play_learn.policy.actions import KNOTS, Action
from play_learn.policy.daring import Daring
from play_learn.world_model.layouts import laid_out
from play_learn.world_model.tableau import Tableau

HAND = make_pose((0.4, 0, 0.5)) @ DOWN
NAMES = ("far", "lower", "upper")
SPOTS_M = (0.7, 0.2, 0.02), (0.4, 0, 0.02), (0.405, 0, 0.06)
FIRST = Tableau.at(start_with(dict(zip(NAMES, map(block, SPOTS_M), strict=True)), HAND), NAMES, 0.08)


def pile_at(x_m, y_m):
    return [start_with({name: block((x_m, y_m, 0.02)) for name in NAMES[1:]}, HAND)]


@pytest.mark.parametrize(("needed", "y_m"), [(["upper"], -0.3), (["far"], 0.3)])
def test_a_pile_goes_as_one_to_where_another_start_has_it(needed, y_m):
    laid = laid_out(FIRST, needed, pile_at(0.3, -0.3), pile_at(0.3, 0.3), np.random.default_rng(0))
    far_m, lower_m, upper_m = laid.tops_m
    assert far_m == pytest.approx(FIRST.tops_m[0])
    assert lower_m[:2] == pytest.approx((0.3, y_m), abs=0.06)
    assert (lower_m[2], np.linalg.norm(upper_m - lower_m)) == pytest.approx((0.04, 0.04), abs=0.002)


def test_a_pile_stays_if_another_thing_has_the_spot():
    taken = pile_at(*SPOTS_M[0][:2])
    assert laid_out(FIRST, [], taken, taken, np.random.default_rng(0)).tops_m == pytest.approx(FIRST.tops_m)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([0, 1]))
def test_the_policy_is_shown_the_hand_where_it_would_be_without_straying(seed, leg):
    daring = Daring(np.random.default_rng(seed), 1.0)
    meant = Action(HAND, np.outer(np.linspace(0, 0.3, KNOTS + 1), (0, 0, -1, 0, 0, 0)), True, False, None)
    bent = daring.bent(meant, HAND, leg, 0.0)
    goal, real = (one.poses(np.linspace(0, one.length_m, 9))[-1] for one in (meant, bent))
    assert real != pytest.approx(goal, abs=1e-4)
    assert daring.shown_from_real(real, leg, bent.length_m) @ real == pytest.approx(goal, abs=1e-6)

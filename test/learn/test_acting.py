"""What stops a policy that has learnt too little, or that is far from its data."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from builders import task
from learn.learn_world import EMPTY_M, PLACE, START, card_of, lesson, picture_of
from scipy.spatial.transform import Rotation

from play_core.errors import MotionStopped
from play_core.geometry.poses import make_pose
from play_core.motion.drive import TOO_LATE
from play_core.play.performance import Performance
from play_core.policy import Option, Proposal
from play_learn.policy import actions
from play_learn.policy.acting import LearnedPolicy
from play_learn.policy.examples import Examples
from play_learn.policy.network import Network

CUP_M = PLACE * (1, -1, 1)


def bent_on(shift_m, turn_rad=(0, 0, 0)):
    """A policy whose every action is that, and a view to give it."""
    card = card_of(Examples([lesson(CUP_M, has_pictures=True)], failures=True))
    offsets = np.outer(actions.SHARES, [*shift_m, *np.multiply(turn_rad, actions.METRES_A_RADIAN)])[None]
    values = actions.encode(START[None], offsets, np.zeros((1, 2)), np.zeros((1, 0)), np.zeros((1, 0, 3)))
    network = Network(card).eval()
    network.sample = lambda observed, count, generator: torch.from_numpy(values).expand(1, count, -1)
    scene = SimpleNamespace(views={"top": SimpleNamespace(rgb=picture_of(CUP_M))}, stamp_s=0.0, digest="0")
    return LearnedPolicy(
        card, network, {"move": task("move", "cup table", "cup shelf")}, None, (), EMPTY_M
    ), scene


@pytest.mark.parametrize(
    ("shift_m", "turn_rad", "is_offered"),
    [((0, 0.1, -0.1), (0, 0, 1), True), ((0, 0, 0.3), (0, 0, 0), False), ((0, 0.1, 0), (0.8, 0, 0), False)],
)
def test_it_offers_no_motion_to_where_the_hand_never_was(shift_m, turn_rad, is_offered):
    policy, scene = bent_on(shift_m, turn_rad)
    proposal = policy.propose("move", ["policies/a"], scene, START)
    assert bool(proposal.options) == is_offered
    assert ("far from anywhere" in proposal.rejections.get("policies/a", "")) != is_offered


def test_a_hand_that_is_out_of_bounds_may_come_back():
    bounds = card_of(Examples([lesson(CUP_M)], failures=True)).bounds
    high, leaning = make_pose((0, 0, 0.5)) @ START, START @ make_pose((0, 0, 0), Rotation.from_euler("x", 1))
    assert bounds.hold(np.array([high, START]))
    assert bounds.hold(np.array([leaning, START]))
    assert not bounds.hold(np.array([high, make_pose((0, 0, 0.1)) @ high]))


@pytest.mark.parametrize(("step_m", "step_s"), [(0.1, 0.1), (0.0, 2.0)])
def test_a_hand_that_wanders_or_dawdles_is_given_up_on_while_it_moves(step_m, step_s):
    policy, scene = bent_on((0, 0.2, 0))
    policy.propose("move", ["policies/a"], scene, START)
    setbacks = []
    for step in range(1, 31):
        hand, scene.stamp_s = make_pose((step % 2 * step_m, 0, 0)) @ START, step * step_s
        state = SimpleNamespace(base_from_tcp=hand, stamp_s=scene.stamp_s, gripper_width_m=0.08)
        setbacks.append(policy.steer(0 if step == 1 else None, state).setback)
    assert not any(setbacks[:8])
    assert "got nowhere" in setbacks[-1]


@pytest.mark.parametrize(("cause", "goes_on"), [(TOO_LATE, True), ("the contact force reached 41 N", False)])
def test_after_a_replacement_that_came_too_late_it_goes_on_from_rest(cause, goes_on):
    proposal = Proposal([Option("policies/a", Mock(times_s=[0, 1]), START[None], 0.0, is_steered=True)])
    policy = Mock(propose=Mock(return_value=proposal), proceed=Mock(return_value=proposal))
    arm = Mock(execute=Mock(side_effect=[MotionStopped(cause), None]))
    (performance := Performance(Mock(), arm, policy, "move", 0)).run([["policies/a"]], Mock())
    assert arm.execute.call_count == 1 + goes_on
    assert performance.mishaps == ([] if goes_on else [f"the motion ended early: {cause}"])

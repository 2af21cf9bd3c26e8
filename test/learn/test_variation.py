"""Varied moments must still show a way to do the task."""

from copy import deepcopy
from dataclasses import fields

import numpy as np
from builders import PLACE
from hypothesis import given, settings
from hypothesis import strategies as st
from learn.learn_world import cup_at, lesson

from play_learn.policy.lessons import Moments
from play_learn.policy.variation import vary

RADIUS_M = 0.04


def moments_with_a_bystander(rng):
    """The second thing is never within 15 cm of where the cup is set down."""
    lessons = [lesson(cup_at(rng)).moments for _ in range(4)]
    moments = Moments(**{
        field.name: np.concatenate([getattr(one, field.name) for one in lessons]) for field in fields(Moments)
    })  # fmt: skip
    angles_rad = rng.uniform(-np.pi, np.pi, len(moments.hands))
    spots_m = PLACE + rng.uniform(0.15, 0.4) * np.column_stack(
        [np.cos(angles_rad), np.sin(angles_rad), 0 * angles_rad]
    )
    moments.keypoints_m = np.hstack([moments.keypoints_m, spots_m[:, None, None] + 0 * moments.keypoints_m])
    moments.keypoints_m[:, :, -1, 0] += RADIUS_M
    moments.flags = np.hstack([moments.flags, np.full_like(moments.flags, (True, False))])
    moments.anchors = np.hstack([moments.anchors, np.zeros_like(moments.anchors)])
    return moments


def goals_m(moments):
    return moments.hands[:, :3, 3] + moments.offsets[:, -1, :3]


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_a_grasp_follows_its_thing_and_a_load_lands_at_the_same_height_with_room(seed):
    before = moments_with_a_bystander(rng := np.random.default_rng(seed))
    vary(after := deepcopy(before), rng)
    reaching, (cups_m, others_m) = ~before.grasping, after.keypoints_m[:, :, 0].swapaxes(0, 1)
    moved_m = np.linalg.norm(after.keypoints_m - before.keypoints_m, axis=3)[..., 0]
    assert np.median(moved_m[reaching, 0]) > 0.02
    assert np.abs(goals_m(after) - cups_m)[reaching].max() < 0.007

    def landings_m(moments):
        return (moments.keypoints_m[:, 0, 0, 2] + moments.offsets[:, -1, 2])[~reaching]

    assert np.abs(landings_m(after) - landings_m(before)).max() < 0.006
    assert (moved_m[~reaching, 1] > 0.05).mean() > 0.2
    assert np.linalg.norm((others_m - goals_m(after))[~reaching, :2], axis=1).min() > 2 * RADIUS_M + 0.03

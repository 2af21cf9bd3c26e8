import numpy as np
import pytest
from builders import HELD_M, PICK, PLACE, pick_and_place

from play_core.geometry.poses import angle_between, invert, transform
from play_core.motion.chunk import Chunk
from play_core.play.exploring import Exploring
from play_core.policy import Option, Proposal

SHOWN = pick_and_place()
LOAD_M = PICK + np.random.default_rng(0).uniform(-0.02, 0.02, (200, 3))
CHUNK = Chunk(SHOWN.times_s, SHOWN.base_from_tcp, SHOWN.gripper_width_m < HELD_M + 1e-6, (LOAD_M,))


class Sound:
    def __init__(self, *pauses):
        self.options = [Option("a", CHUNK, np.eye(4)[None], 1.0, pause) for pause in pauses]

    def propose(self, *_):
        return Proposal(self.options)

    def proceed(self, taken, *_):
        self.taken = taken
        return Proposal()


def exploring(policy, whim):
    return Exploring(policy, [whim], np.random.default_rng(0))


@pytest.mark.parametrize(
    ("whim", "grasp_m", "release_m"),
    [
        ("miss", (0.01, 0.06), (0, 0.002)),
        ("slip", (0, 0.002), (0.3, 0.4)),
        ("stray", (0, 0.002), (0.04, 0.17)),
    ],
)
def test_each_whim_spoils_its_own_contact_and_the_sound_option_follows(whim, grasp_m, release_m):
    spoilt, sound = exploring(Sound(None), whim).propose("task", ["a"], None, None).options
    assert sound.chunk is CHUNK
    poses = spoilt.chunk.base_from_tcp
    assert poses[0] == pytest.approx(CHUNK.base_from_tcp[0])
    contacts_m = poses[np.flatnonzero(np.diff(spoilt.chunk.grasping)) + 1, :3, 3]
    for miss_m, (least_m, most_m) in zip(
        np.linalg.norm(contacts_m - (PICK, PLACE), axis=1), (grasp_m, release_m), strict=True
    ):
        assert least_m <= miss_m <= most_m


def test_a_contact_beyond_the_pause_is_left_and_the_policy_hears_of_its_own_option():
    policy = exploring(sound := Sound(5, 60), "miss")
    assert [option.pause for option in policy.propose("task", ["a"], None, None).options] == [60, 5, 60]
    policy.proceed(0, None, None)
    assert sound.taken == 1


def test_a_push_shuts_the_fingers_beside_the_load_and_goes_through_it_either_way():
    *pushes, _ = exploring(Sound(None), "push").propose("task", ["a"], None, None).options
    ways_m = []
    for chunk in (one.chunk for one in pushes):
        shut_m, opened_m = chunk.base_from_tcp[np.flatnonzero(np.diff(chunk.grasping)) + 1, :3, 3]
        assert np.linalg.norm(LOAD_M - shut_m, axis=1).min() > 0.02
        assert (opened_m - shut_m) @ (PICK - shut_m) > 0.04**2
        ways_m.append(opened_m - shut_m)
    assert ways_m[0] == pytest.approx(-ways_m[1])


def test_a_tip_lets_go_of_a_leaning_load_clear_of_where_it_stood():
    chunk = exploring(Sound(None), "tip").propose("task", ["a"], None, None).options[0].chunk
    grasp, release = chunk.base_from_tcp[np.flatnonzero(np.diff(chunk.grasping)) + 1]
    assert angle_between(grasp, release) > 0.39
    assert transform(release @ invert(grasp), LOAD_M)[:, 2].min() > LOAD_M[:, 2].min() + 0.02

import numpy as np
import pytest
from builders import HELD_M, PICK, PLACE, pick_and_place

from play_core.motion.chunk import Chunk
from play_core.play.exploring import WHIMS, Exploring
from play_core.policy import Option, Proposal

SHOWN = pick_and_place()
CHUNK = Chunk(SHOWN.times_s, SHOWN.base_from_tcp, SHOWN.gripper_width_m < HELD_M + 1e-6)


class Sound:
    def __init__(self, *pauses):
        self.options = [Option("a", CHUNK, np.eye(4)[None], 1.0, pause) for pause in pauses]

    def propose(self, *_):
        return Proposal(self.options)

    def proceed(self, taken, *_):
        self.taken = taken
        return Proposal()


def exploring(policy, whim):
    return next(
        one for seed in range(50) if (one := Exploring(policy, np.random.default_rng(seed))).whim == whim
    )


@pytest.mark.parametrize(
    ("whim", "grasp_m", "release_m"),
    [
        (WHIMS[0], (0.01, 0.06), (0, 0.002)),
        (WHIMS[1], (0, 0.002), (0.3, 0.4)),
        (WHIMS[2], (0, 0.002), (0.04, 0.17)),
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
    policy = exploring(sound := Sound(5, 60), WHIMS[0])
    assert [option.pause for option in policy.propose("task", ["a"], None, None).options] == [60, 5, 60]
    policy.proceed(0, None, None)
    assert sound.taken == 1

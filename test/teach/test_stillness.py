from itertools import count

import numpy as np
import pytest
from builders import observation

from play_core.sensing import Observation, View
from play_core.teaching.stillness import SceneMoves, still_observation

CAMERA = observation().views["left"].camera.resized(320, 240)
TABLE = np.full((240, 320, 3), 120.0)


class Cameras:
    """Noisy and flickering, with a hand 12 pixels wide that moves until that look."""

    def __init__(self, moves_until, hand_depth_m=0.7):
        self._looks, self._rng = count(), np.random.default_rng(0)
        self._moves_until, self._hand_depth_m = moves_until, hand_depth_m

    def observe(self):
        look = next(self._looks)
        rgb, depth_m = TABLE.copy(), np.full((240, 320), 0.8, np.float32)
        depth_m[:80] = self._hand_depth_m
        column = 20 * (min(look, self._moves_until) % 10)
        rgb[30:42, column : column + 12] = 180
        rgb = rgb * (1 + 0.2 * (look % 2)) + self._rng.normal(0, 8, rgb.shape)
        return Observation({"left": View(CAMERA, rgb.clip(0, 255).astype(np.uint8), depth_m)}, 0.25 * look)


def still(cameras, patience_s=120):
    return still_observation(cameras, 1.1, lambda: None, patience_s)


def test_views_are_taken_a_while_after_the_last_motion():
    assert still(Cameras(moves_until=0)).stamp_s == 0.75
    assert still(Cameras(moves_until=8)).stamp_s == 2.75


def test_motion_beyond_the_arms_reach_is_ignored():
    assert still(Cameras(moves_until=100, hand_depth_m=3.0)).stamp_s == 0.75


def test_endless_motion_is_reported_by_its_camera():
    with pytest.raises(SceneMoves, match="left"):
        still(Cameras(moves_until=100, hand_depth_m=np.nan), patience_s=0)

"""Made-up lessons, in which the hand goes to a cup and takes it to one spot."""

import numpy as np
from builders import DOWN, HOME, PLACE, pick_and_place, settings_with

from play_core.geometry.poses import make_pose
from play_learn.policy.episodes import motion_of
from play_learn.policy.legs import legs_of, moments_of
from play_learn.policy.lessons import Lesson, Moments
from play_learn.policy.tracking import KEYPOINTS

EMPTY_M = 0.001
START = make_pose(HOME, DOWN)
SIDE_PX = 32


def cup_at(rng):
    return np.array([*rng.uniform((0.4, -0.2), (0.6, 0.0)), 0.03])


def picture_of(cup_m):
    rows, columns = np.ogrid[:SIDE_PX, :SIDE_PX]
    row, column = (cup_m[:2] - (0.35, -0.25)) / 0.3 * SIDE_PX
    spot = 255 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 6)
    return np.repeat(spot[..., None], 3, axis=2).astype(np.uint8)


def lesson(cup_m, *, place_m=PLACE, succeeded=True, achieved=(), task="move", has_pictures=False):
    motion = motion_of(pick_and_place(cup_m, place_m))
    legs = legs_of(motion, EMPTY_M)
    by_leg = [moments_of(motion, leg) for leg in legs]
    rows, offsets, left_m, gone_m = map(np.concatenate, zip(*by_leg, strict=True))
    own = [leg for leg, moments in zip(legs, by_leg, strict=True) for _ in moments[0]]
    grasping, hands, yes = (
        np.array([leg.grasping for leg in own]),
        motion.hands[rows],
        np.ones(len(rows), bool),
    )
    keypoints_m = np.where(grasping[:, None], hands[:, :3, 3], cup_m)[:, None, None].repeat(KEYPOINTS, axis=2)
    nothing = np.empty((len(rows), 0), bool)
    seen, pictures = (keypoints_m, np.column_stack([yes, grasping])[:, None], ~grasping[:, None]), nothing
    if has_pictures:
        seen, pictures = (nothing,) * 3, np.tile(picture_of(cup_m), (len(rows), 1, 1, 1, 1))
    names = ((), ("top",)) if has_pictures else (("cup",), ())
    endings = np.array([(leg.toggles, leg.finishes) for leg in own])
    moments = Moments(hands, grasping, offsets, endings, left_m, gone_m, *seen)
    return Lesson(task, "Move the cup.", succeeded, achieved, 0.3, *names, moments, yes, yes, pictures)


def card_of(examples, **learning):
    small = {"width": 64, "depth": 2, "batch": 64, "image_width": SIDE_PX, "image_height": SIDE_PX}
    return examples.card(settings_with(learning=small | learning).learning)

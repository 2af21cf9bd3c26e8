"""The latent space, the curriculum and the scores, each by itself."""

from dataclasses import replace

import numpy as np
import pytest
from builders import HELD_M, PICK, PLACE, pick_and_place
from hypothesis import given, settings
from hypothesis import strategies as st
from world.world_world import block, start_with

from play_learn.policy.episodes import motion_of
from play_learn.world_model.codec import Patches
from play_learn.world_model.curriculum import Curriculum, remoteness_of
from play_learn.world_model.features import decoded, encoded, features_of, turned
from play_learn.world_model.guide import Guide
from play_learn.world_model.hindsight import changes_in, pressed_row, replay, settled_widths_m
from play_learn.world_model.scores import errors_of, psnr_figures, ssim
from play_learn.world_model.table import Table
from play_learn.world_model.tableau import Change, Tableau

SHOWN = motion_of(pick_and_place())
MOTION = replace(SHOWN, widths_m=settled_widths_m(SHOWN))
FIRST = Tableau.at(start_with({"block": block()}, MOTION.hands[0]), ("absent", "block"), 0.08)


def ending(motion, final):
    changes = changes_in(FIRST, motion, final, 0.001)
    return changes, [now for _, now in replay(FIRST, motion, changes)]


def test_a_held_thing_rides_with_the_hand_and_then_goes_to_where_the_last_view_finds_it():
    rolled_m = np.add(PLACE, (0.05, 0, 0))
    changes, tableaux = ending(MOTION, {"block": block(rolled_m)})
    assert [one.rides[1] for one in changes] == MOTION.grasping.tolist()
    last_held = np.flatnonzero(MOTION.grasping)[-1]
    assert tableaux[last_held].tops_m[1, :2] == pytest.approx(PLACE[:2], abs=0.005)
    assert tableaux[last_held + 1].tops_m[1, :2] == pytest.approx(rolled_m[:2], abs=0.002)


def test_a_missed_thing_stays_or_moves_only_while_the_hand_is_at_it_and_an_unseen_one_is_lost():
    missed = replace(MOTION, widths_m=np.where(MOTION.grasping, 0.0, 0.08))
    assert not any(one.rides.any() or one.shifts_m.any() for one in ending(missed, {"block": block()})[0])
    changes = ending(missed, {"block": block(np.add(PICK, (0.03, 0, 0)))})[0]
    moved = [row for row, one in enumerate(changes) if one.shifts_m.any()]
    assert np.linalg.norm(missed.hands[moved, :3, 3] - PICK, axis=1).max() < 0.06
    changes = ending(missed, {})[0]
    assert (changes[0].is_lost.tolist(), changes[-1].is_lost.tolist()) == ([False, False], [False, True])


def test_a_press_is_where_a_slow_hand_lags_and_not_where_a_fast_one_does():
    hands, row = MOTION.targets.copy(), np.flatnonzero(MOTION.grasping)[0]
    hands[1:, :3, 3] -= 0.1 * np.diff(MOTION.targets[:, :3, 3], axis=0)
    hands[row, 2, 3] += 0.004
    assert pressed_row(replace(MOTION, hands=hands)) == row


@settings(max_examples=15)
@given(st.tuples(*[st.floats(0.001, 0.3)] * 3), st.floats(-3, 3))
def test_a_change_survives_its_encoding_and_turns_with_its_scene(shift_m, yaw_rad):
    now = FIRST.told(MOTION.hands[0], True)
    change = Change(
        HELD_M, True, np.array([False, True]), np.array([(0, 0, 0), shift_m]), np.zeros(2, bool), True
    )
    values = turned(features_of(now)[None], encoded(change)[None], np.array([yaw_rad]))[1][0]
    again, flat = decoded(values, now, 0.08), complex(*shift_m[:2]) * np.exp(1j * yaw_rad)
    assert (again.holds, again.is_pressed, again.rides.tolist()) == (True, True, [False, True])
    assert [again.width_m, *again.shifts_m[1]] == pytest.approx(
        [HELD_M, flat.real, flat.imag, shift_m[2]], abs=1e-4
    )
    assert not decoded(values, now.told(MOTION.hands[0], True), 0.08).holds


def test_the_guide_shows_a_thing_where_the_tableau_has_it():
    guide, last = Guide(FIRST.start, (160, 160)), ending(MOTION, {"block": block(PLACE)})[1][-1]
    for now, at_m in ((FIRST, PICK), (last, PLACE)):
        rgb = guide.pictures(replace(now, hand=np.eye(4)))[0].astype(int)
        rows, columns = np.nonzero(rgb[..., 0] > rgb[..., 1] + 60)
        pixel = FIRST.start.shots["top"].camera.project(np.add(at_m, (0, 0, 0.02)))[0]
        assert (columns.mean(), rows.mean()) == pytest.approx(pixel, abs=1.5)


def test_patches_with_all_of_their_components_lose_nothing():
    frames, guides = np.random.default_rng(0).integers(0, 256, (2, 40, 2, 16, 24, 3), np.uint8)
    codec = Patches.fitted([(frames, guides)], 192)
    assert (latents := codec.encode(frames, guides)).shape == (40, 192, 4, 3)
    assert (codec.decode(latents, guides) == frames).all()


def test_the_curriculum_shifts_towards_clips_that_are_unlike_any_success():
    rng, table, is_odd = np.random.default_rng(0), Table(), np.arange(1000) >= 900
    table.extend(rng.normal(size=(1000, 4)) + 10 * is_odd[:, None])
    curriculum = Curriculum(np.arange(1000), remoteness_of(table, np.arange(1000) < 500, 0))
    early, late = (is_odd[curriculum.draw(4000, rng, share)].mean() for share in (0.0, 1.0))
    assert early == pytest.approx(0.1, abs=0.02)
    assert late > 0.24
    assert is_odd[Curriculum(np.arange(1000), None).draw(4000, rng, 1.0)].mean() < 0.12


def test_only_pixels_that_change_count_towards_the_gain():
    last = np.full((1, 16, 16, 3), 100, np.uint8)
    real, guess = last.copy(), last // 2
    real[:, :4], guess[:, :4] = 200, 190
    assert psnr_figures(errors_of(guess, real, last))["psnr_gain_db"] == pytest.approx(20)
    assert psnr_figures(errors_of(guess, last, last))["psnr_gain_db"] is None
    assert [ssim(real, real), ssim(last // 2, last)] == pytest.approx([1, 0.8], abs=0.001)

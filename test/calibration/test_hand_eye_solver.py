from dataclasses import replace

import numpy as np
import pytest
from calibration.calibration_world import CHARUCO, CHESSBOARD, LENS, TAG, make_world, with_poses
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from play_core.calibration.board import parse_board
from play_core.calibration.solution import Refused, residual
from play_core.calibration.solver import solve
from play_core.geometry.poses import angle_between, invert, make_pose, position_of, rotation_of, wxyz_of

SEEDS = st.integers(0, 10_000)
LONG_LENS = replace(LENS, matrix=LENS.matrix * [[1.04, 1, 1.02], [1, 1.04, 1], [1, 1, 1]])


def error_of(world, solution):
    return world.error(solution.fit.model.mount_from_camera)


@settings(max_examples=8)
@given(SEEDS, st.booleans(), st.sampled_from([CHARUCO, CHESSBOARD, parse_board("chessboard 6x6 30mm")]))
def test_finds_the_mount_and_the_pose_and_knows_how_well(seed, on_hand, board):
    world = make_world(seed, on_hand)
    solution = solve(world.captures(board), board, LENS, None)
    mm, degrees = error_of(world, solution)
    assert solution.fit.model.on_hand == on_hand
    assert mm < min(2, 4000 * solution.uncertainty[0])
    assert degrees < min(0.3, 4 * np.degrees(solution.uncertainty[1]))
    assert len(solution.held_out) == 16
    assert not solution.warnings


def test_exact_captures_give_the_exact_pose():
    world = make_world(0, False, count=5, arm_noise=0)
    solution = solve(world.captures(noise_px=0), CHARUCO, LENS, False)
    assert max(error_of(world, solution)) < 0.001
    assert max(one.px for one in solution.held_out.values()) < 0.001


def test_a_distant_tag_is_read_the_right_way_up_though_the_picture_prefers_the_other():
    world = make_world(3, False, count=20, range_m=(1.4, 2.0))
    captures = world.captures(TAG, noise_px=0.4)
    first = np.array([capture.readings[0].camera_from_board for capture in captures])
    assert (angle_between(first, world.camera_from_board) > np.radians(20)).any()
    solution = solve(captures, TAG, LENS, False)
    assert len(solution.held_out) == 20
    assert error_of(world, solution)[1] < 0.5
    assert any("the board is small" in warning for warning in solution.warnings)


@settings(max_examples=5)
@given(SEEDS, st.booleans(), st.sampled_from([(0.015, 0), (0, 4), (0.2, 40)]))
def test_drops_the_wrong_captures_and_no_others(seed, on_hand, fault):
    world = make_world(seed, on_hand)
    poses = world.base_from_hand.copy()
    for index, way in zip((2, 7, 11), np.eye(3), strict=True):
        poses[index] @= make_pose(fault[0] * way, Rotation.from_rotvec(fault[1] * way, degrees=True))
    solution = solve(with_poses(world.captures(), poses), CHARUCO, LENS, on_hand)
    assert set(solution.residuals) - set(solution.held_out) == {"2", "7", "11"}
    assert error_of(world, solution)[0] < 2


def test_a_held_out_residual_is_that_of_a_fit_without_the_capture():
    captures = make_world(1, True, count=8, arm_noise=3).captures()
    solution = solve(captures, CHARUCO, LENS, True)
    alone = residual(solve(captures[1:], CHARUCO, LENS, True).fit.model, captures[0], CHARUCO)
    assert solution.held_out["0"].px == pytest.approx(alone.px, rel=0.1)
    assert solution.held_out["0"].px > 1.1 * solution.residuals["0"].px


def slipped(poses):
    return np.vstack([poses[:8], poses[8:] @ make_pose([0.01, 0, 0], Rotation.from_rotvec([0, 0.04, 0]))])


@pytest.mark.parametrize(
    ("on_hand", "stated", "spoil", "cause"),
    [
        (True, False, np.copy, r"wrong mount.*mount: tcp"),
        (False, True, np.copy, r"wrong mount.*mount: base"),
        (True, True, invert, "inverted"),
        (False, False, invert, "inverted"),
        (True, False, invert, "on the hand.*inverted"),
        (False, None, invert, "fixed.*inverted"),
        (True, True, lambda poses: make_pose(1000 * position_of(poses), rotation_of(poses)), "millimetres"),
        (
            False,
            False,
            lambda poses: make_pose(position_of(poses), Rotation.from_quat(wxyz_of(rotation_of(poses)))),
            "w, x, y, z",
        ),
        (True, True, lambda poses: np.roll(poses, 1, axis=0), "pose after its own"),
        (True, True, lambda poses: poses[::-1], "disagree: check"),
        (False, False, slipped, "board slipped.*between 7 and 8"),
        (True, True, slipped, "camera slipped.*between 7 and 8"),
    ],
)
def test_names_the_mistake(on_hand, stated, spoil, cause):
    world = make_world(5, on_hand)
    with pytest.raises(Refused, match=cause):
        solve(with_poses(world.captures(), spoil(world.base_from_hand)), CHARUCO, LENS, stated)


@pytest.mark.parametrize(
    ("hopeless", "poor", "words"),
    [
        ({"count": 3}, {"count": 7}, "too few poses"),
        ({"turns_deg": (0, 0, 50)}, {"turns_deg": (7, 7, 50)}, "one axis"),
        ({"turns_deg": (1, 1, 1)}, {"turns_deg": (9, 9, 9)}, "too little rotation"),
    ],
)
def test_refuses_hopeless_poses_and_warns_of_poor_ones(hopeless, poor, words):
    with pytest.raises(Refused, match=words):
        solve(make_world(2, True, **hopeless).captures(), CHARUCO, LENS, True)
    warnings = solve(make_world(2, True, **poor).captures(), CHARUCO, LENS, True).warnings
    assert any(words in warning for warning in warnings)


def test_measures_a_board_that_the_printer_shrank_and_refuses_another_board():
    world = make_world(4, True)
    captures = world.captures(printed=0.94)
    solution = solve(captures, CHARUCO, LENS, True)
    assert "shows 33.8" in solution.warnings[0]
    assert error_of(world, solution)[0] < 2
    assert solve(captures, CHARUCO, LENS, True, trust_board=True).fit.model.scale == 1
    with pytest.raises(Refused, match=r"wrong square size.* 25\.\d mm, not 36"):
        solve(world.captures(printed=0.7), CHARUCO, LENS, True)


def test_refines_intrinsics_only_when_asked_and_they_are_wrong():
    world = make_world(6, False)
    captures = world.captures(lens=LONG_LENS)
    with pytest.raises(Refused, match="--refine-intrinsics"):
        solve(captures, CHARUCO, LONG_LENS, False)
    solution = solve(captures, CHARUCO, LONG_LENS, False, refine_lens=True)
    assert solution.lens_refined
    assert solution.fit.model.lens.matrix == pytest.approx(LENS.matrix, abs=2)
    assert error_of(world, solution)[0] < 2
    assert solve(world.captures(), CHARUCO, LENS, False, refine_lens=True).fit.model.lens is LENS

"""The warp's geometry, with a test for each of the faults known from Tether's released code."""

from dataclasses import replace
from pathlib import Path

import builders
import numpy as np
import pytest
from builders import DOWN, HELD_M, HOME, OPEN_M, PICK, PLACE, UP, pick_and_place, through
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from play_core.demos.task import Task
from play_core.demos.trajectory import Trajectory
from play_core.geometry.poses import angle_between, make_pose, position_of, turn_about
from play_core.perception.anchors import Anchor, DemoMatch
from play_core.perception.cloud import Cloud
from play_core.warping.course import Course
from play_core.warping.policy import WarpPolicy

shifts = st.tuples(st.floats(-0.2, 0.2), st.floats(-0.2, 0.2), st.floats(0, 0.2))
yaws = st.floats(-np.pi, np.pi)
recipes = pytest.mark.parametrize("recipe", ["regions", "paper"])


class Given:
    """Perception that has found these motions, by demo."""

    def __init__(self, motions):
        self._motions = motions

    def locate(self, task, demos, scene, covered):
        return [
            DemoMatch(demo, tuple(Anchor(np.reshape(motion, (-1, 4, 4))) for motion in self._motions[demo]))
            for demo in demos
        ]


def warp_all(trajectory, motions, recipe="regions", start=None):
    tasks = {
        "task": Task("task", "", (), (), {name: builders.demo(Path(name), trajectory) for name in motions})
    }
    return WarpPolicy(tasks, Given(motions), recipe).warp_demos("task", list(motions), None, start)


def warped(trajectory, *motions, **options):
    return warp_all(trajectory, {"demo": motions}, **options)[0][0]


def at_waypoints(plan):
    return plan.path.base_from_tcp[
        np.searchsorted(plan.path.rows, [point.index for point in plan.demo.waypoints])
    ]


def steps_m(plan):
    return np.linalg.norm(np.diff(position_of(plan.path.base_from_tcp), axis=0), axis=1)


def turn_rates(plan):
    poses = plan.path.base_from_tcp
    return angle_between(poses[:-1], poses[1:]) / np.diff(plan.path.times_s)


@recipes
def test_an_unchanged_scene_gives_the_demo(recipe):
    plan = warped(pick_and_place(), np.eye(4), np.eye(4), recipe=recipe)
    whole = plan.path.rows % 1 == 0
    np.testing.assert_allclose(plan.path.base_from_tcp[whole], pick_and_place().base_from_tcp, atol=1e-9)
    np.testing.assert_allclose(plan.path.times_s[whole], pick_and_place().times_s, atol=1e-9)


@given(shifts, yaws, shifts, yaws)
def test_the_path_meets_each_moved_waypoint_smoothly(pick_shift, pick_yaw, place_shift, place_yaw):
    motions = [
        make_pose(pick_shift) @ turn_about(PICK, pick_yaw),
        make_pose(place_shift) @ turn_about(PLACE, place_yaw),
    ]
    plan = warped(pick_and_place(), *motions)
    expected, found = motions @ plan.demo.waypoint_poses, at_waypoints(plan)
    np.testing.assert_allclose(position_of(found), position_of(expected), atol=1e-9)
    # The fingers are alike, so the hand may be turned half-way round, but then at both waypoints.
    turns_rad = angle_between(found, expected)
    assert np.allclose(turns_rad, 0, atol=1e-5) or np.allclose(turns_rad, np.pi, atol=1e-5)
    np.testing.assert_allclose(position_of(plan.path.base_from_tcp[[0, -1]]), [HOME, HOME], atol=1e-9)
    assert (np.diff(plan.path.times_s) > 0).all()
    assert steps_m(plan).max() < 0.025
    assert (steps_m(plan) / np.diff(plan.path.times_s)).max() < 0.25


@given(shifts, yaws)
def test_the_approach_stays_vertical(shift, yaw):
    plan = warped(pick_and_place(), make_pose(shift) @ turn_about(PICK, yaw), np.eye(4))
    positions_m = position_of(plan.path.base_from_tcp)[plan.path.rows <= plan.demo.waypoints[0].index]
    low = positions_m[:, 2] < positions_m[-1, 2] + 0.06
    np.testing.assert_allclose(positions_m[low, :2] - (PICK + shift)[:2], 0, atol=1e-9)


def test_the_blend_does_not_fold_back_where_the_path_overshoots():
    trajectory = pick_and_place(via=[PICK + UP, np.add(PLACE + UP, (0, 0.3, 0)), PLACE + UP])
    plan = warped(trajectory, np.eye(4), make_pose([0.1, 0, 0]))
    grasp, release = (point.index for point in plan.demo.waypoints)
    moved_m = position_of(plan.path.base_from_tcp[plan.path.rows % 1 == 0] - trajectory.base_from_tcp)
    assert (np.diff(moved_m[grasp : release + 1, 0]) > -1e-12).all()
    assert moved_m[release, 0] == pytest.approx(0.1)


@recipes
@pytest.mark.parametrize("apart_m", [0.0, 0.002])
@pytest.mark.parametrize("lift_m", [0.0, 0.2])
def test_waypoints_that_all_but_coincide_give_no_nan_and_no_jump(recipe, apart_m, lift_m):
    trajectory = pick_and_place(place=np.add(PICK, (apart_m, 0, 0)), via=[np.add(PICK, (0, 0, lift_m))])
    plan = warped(trajectory, make_pose([0.03, 0, 0]), make_pose([-0.035, 0, 0]), recipe=recipe)
    assert np.isfinite(plan.path.base_from_tcp).all()
    assert steps_m(plan).max() < 0.025
    assert position_of(at_waypoints(plan))[1] == pytest.approx(np.add(PICK, (apart_m - 0.035, 0, 0)))


def test_a_grasp_and_a_release_may_share_a_row():
    poses = make_pose([HOME, PICK + UP, PICK, PICK, PICK + UP], DOWN)
    squeeze = Trajectory(np.arange(5.0), poses, np.where([0, 0, 0, 1, 0], HELD_M, OPEN_M))
    plan = warped(squeeze, *make_pose([[0.05, 0, 0]] * 2))
    np.testing.assert_allclose(position_of(at_waypoints(plan)) - PICK, [[0.05, 0, 0]] * 2, atol=1e-9)


def test_retiming_counts_rotation():
    """The demo turns at 0.8 rad/s while it carries, and the carry shrinks to a sixth."""
    trajectory = pick_and_place()
    yaws_rad = np.interp(trajectory.times_s, [4.4, 6.4, 8.8, 10.8], [0, 1.6, 1.6, 0])
    rotations = Rotation.from_rotvec(np.outer(yaws_rad, [0, 0, 1])) * DOWN
    trajectory = replace(
        trajectory, base_from_tcp=make_pose(position_of(trajectory.base_from_tcp), rotations)
    )
    plan = warped(trajectory, np.eye(4), make_pose((PICK - PLACE) * 5 / 6) @ turn_about(PLACE, 1.0))
    assert turn_rates(plan).max() <= 0.8 + 1e-6


@recipes
def test_a_segment_that_shrinks_to_nothing_keeps_its_grasp_and_release(recipe):
    slide = through(
        (0, HOME, OPEN_M), (2, PICK, OPEN_M), (0.4, PICK, HELD_M), (1, PLACE, HELD_M), (0.4, PLACE, OPEN_M),
        (2, HOME, OPEN_M),
    )  # fmt: skip
    chunk = warped(slide, np.eye(4), make_pose(PICK - PLACE), recipe=recipe).chunk()
    assert np.count_nonzero(np.diff(chunk.grasping)) == 2
    assert np.ptp(chunk.times_s[chunk.grasping]) > 0.9


def test_a_match_that_is_not_finite_is_rejected():
    plans, rejections = warp_all(pick_and_place(), {"demo": [make_pose([np.nan, 0, 0]), np.eye(4)]})
    assert not plans
    assert "not a finite number" in rejections["demo"]


def test_the_least_displaced_demo_comes_first():
    motions = {
        name: [make_pose([far, 0, 0]), np.eye(4)]
        for name, far in (("far", 0.2), ("near", 0.01), ("mid", -0.1))
    }
    assert list(dict.fromkeys(plan.demo.name for plan in warp_all(pick_and_place(), motions)[0])) == [
        "near",
        "mid",
        "far",
    ]


def test_of_a_symmetric_objects_turns_the_least_is_taken():
    quarter_turns = turn_about(PICK, np.radians([80, 170, 260, 350]))
    plan = warped(pick_and_place(), quarter_turns, np.eye(4))
    assert np.degrees(angle_between(at_waypoints(plan)[0], make_pose(PICK, DOWN))) == pytest.approx(10)


def test_a_demo_of_a_few_keyframes_pauses_above_its_object():
    poses = make_pose([HOME, PICK + UP, PICK, PICK, PICK + UP, PLACE + UP, PLACE, PLACE, HOME], DOWN)
    widths_m = np.where([0, 0, 0, 1, 1, 1, 1, 0, 0], HELD_M, OPEN_M)
    plan = warped(Trajectory(np.arange(9.0), poses, widths_m), np.eye(4), np.eye(4))
    seen = replace(plan.anchors[0], shape=Cloud(*np.zeros((3, 1, 3))))
    option = Course.begun(replace(plan, anchors=(seen, plan.anchors[1]))).option()
    np.testing.assert_allclose(position_of(option.chunk.base_from_tcp[option.pause]), PICK + UP, atol=1e-9)


def test_the_path_starts_where_the_arm_is():
    start = make_pose(np.add(HOME, (0.05, -0.04, 0.02)), Rotation.from_euler("z", 0.3) * DOWN)
    plan = warped(pick_and_place(), np.eye(4), np.eye(4), start=start)
    np.testing.assert_allclose(plan.path.base_from_tcp[0], start, atol=1e-9)

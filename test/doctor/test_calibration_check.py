from dataclasses import replace

import numpy as np
import pytest

from play_cli.bench.doctor_trials import WRIST, sound_trial
from play_cli.doctor.cameras import calibration_findings
from play_cli.doctor.findings import Status
from play_core.checks.cameras import check_before_motion, check_calibration
from play_core.errors import BadInput
from play_core.geometry.poses import make_pose
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

TRUE_SHAPES, ROOMY_SHAPES = 0, 3


@pytest.fixture(scope="module")
def rigs():
    """Each with noise, holes, glints, cables and some millimetres of calibration error."""
    scene, robot = load_scene("household"), load_robot("panda")
    return {seed: sound_trial(scene, robot, seed) for seed in (TRUE_SHAPES, ROOMY_SHAPES)}


@pytest.fixture
def rig(rigs):
    return rigs[TRUE_SHAPES]


def faults(trial, on_hand=(WRIST,)):
    return check_calibration(trial.observation, trial.kinematics, trial.state, on_hand).faults


def with_depth(trial, change):
    return replace(
        trial, views={name: replace(view, depth_m=change(view)) for name, view in trial.views.items()}
    )


@pytest.mark.parametrize("seed", [TRUE_SHAPES, ROOMY_SHAPES])
def test_a_sound_rig_is_confirmed(rigs, seed):
    trial = rigs[seed]
    report = check_calibration(trial.observation, trial.kinematics, trial.state)
    assert (report.faults, list(report.confirmed)) == ({}, ["a", "b", WRIST])


@pytest.mark.parametrize(
    ("cameras", "mistake", "arguments", "cause"),
    [
        ("a", "inverted", ["a"], "inverted; give the camera's pose in the base frame"),
        ("a wrist", "inverted", [WRIST], "inverted; give the camera's pose in the hand's frame"),
        ("a b", "not_optical", ["b"], "not the optical frame's, but one with x forward"),
        ("a wrist", "from_flange", [WRIST], "calibrated to the flange (panda_link8)"),
        ("a b", "swapped", ["a", "b"], "exchange their serials or topics"),
        ("a b", "depth_scaled", ["a", 10], "multiply its `depth_unit_m` by 0.1"),
        ("a", "depth_scaled", ["a", 0.001], "multiply its `depth_unit_m` by 1000"),
        ("a", "depth_scaled", ["a", 100], "correct its `depth_unit_m`"),
    ],
)
def test_a_usual_mistake_is_named_for_the_right_camera(rig, cameras, mistake, arguments, cause):
    found = faults(getattr(rig.only(cameras.split()), mistake)(*arguments))
    assert list(found) == [name for name in arguments if isinstance(name, str)]
    assert all(cause in line for line in found.values())


def test_the_same_mistake_in_every_camera_is_found(rigs):
    found = faults(rigs[ROOMY_SHAPES].only("ab").not_optical("a").not_optical("b"))
    assert [name for name, line in found.items() if "x forward" in line] == ["a", "b"]


@pytest.mark.parametrize(("cameras", "moved"), [("ab", "a"), ("ab", "b"), ("a", "a")])
def test_a_camera_that_is_3_cm_off_is_blamed(rig, cameras, moved):
    found = faults(rig.only(cameras).moved(moved, lambda pose: pose @ make_pose([0.03, 0, 0])))
    assert list(found) == [moved]
    assert "has moved since it was calibrated; tighten its mount" in found[moved]


def test_a_pose_that_is_wrong_for_no_known_cause_is_found(rig):
    found = faults(rig.only("ab").moved("b", lambda pose: pose @ make_pose([0.2, -0.15, 0])))
    assert list(found) == ["b"]
    assert "calibrate it again" in found["b"]


def test_where_the_robot_is_not_seen_both_of_two_cameras_are_doubted(rig):
    def without_robot(view):
        return np.where(np.linalg.norm(view.points_m()[..., :2], axis=-1) < 0.25, np.nan, view.depth_m)

    def without_hand(view):
        return np.where(view.points_m()[..., 2] > 0.25, np.nan, view.depth_m)

    blind = with_depth(with_depth(rig.only("ab"), without_robot), without_hand)
    assert faults(blind) == {}
    found = faults(blind.moved("a", lambda pose: make_pose([0, 0, 0.03]) @ pose))
    assert [name for name, line in found.items() if "one of the two has moved" in line] == ["a", "b"]


def test_a_camera_that_sees_only_a_screen_is_not_checked_and_the_arm_may_not_move_by_it(rig):
    trial = with_depth(rig.only("a"), lambda view: np.full_like(view.depth_m, 0.3))
    (finding,) = calibration_findings(trial.observation, trial.kinematics, trial.state, [])
    assert finding.status is Status.NOT_CHECKED
    assert "too little of the robot" in finding.message
    with pytest.raises(BadInput, match=r"cameras\.a: its pose cannot be confirmed"):
        check_before_motion(trial.observation, trial.kinematics, trial.state, [])


def test_without_depth_only_facing_away_is_a_fault(rig):
    trial = with_depth(rig, lambda _: None).not_optical("a").not_optical(WRIST)
    report = check_calibration(trial.observation, trial.kinematics, trial.state)
    assert report.unchecked == {"b": "no depth"}
    assert "faces away from the robot's workspace" in report.faults["a"]
    assert "faces away from what the fingers point at" in report.faults[WRIST]

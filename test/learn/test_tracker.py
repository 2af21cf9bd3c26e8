"""Tracking on rendered streams, against where the simulator has put things."""

import numpy as np
import pytest
from builders import DOWN

from play_core.demos.task import read_tasks
from play_core.geometry.poses import make_pose
from play_core.perception.perceiver import Perceiver
from play_core.settings import load_settings
from play_learn.policy.tracking import Tracker
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

NAMES = ["bowl", "pineapple", "absent"]
BOWL_M = np.array([0.5, -0.15, 0.025])


@pytest.fixture(scope="module")
def stage(scripted_folder):
    tasks = read_tasks(scripted_folder / "pineapple_into_bowl")
    perceiver = Perceiver(tasks, load_settings().perception)

    def lay_out(fruit_m):
        rig.arrange({"bowl": make_pose(BOWL_M), "pineapple": make_pose(fruit_m)})
        return rig, Tracker(perceiver.find_things(scene := rig.observe()), scene, ["wrist"])

    with MujocoRig(load_scene(), load_robot("panda")) as rig:
        yield lay_out


def pictures(rig):
    return {name: view.rgb for name, view in rig.frames().views.items()}


@pytest.mark.parametrize("row", [0, 1])
def test_a_slide_is_followed_by_colour_and_made_exact_by_depth(stage, row):
    rig, tracker = stage([0.45, 0.08, 0.03])
    before_m, flags = tracker.keypoints(NAMES)
    assert flags.tolist() == [[True, False], [True, False], [False, False]]
    assert before_m[0, 0, :2] == pytest.approx(BOWL_M[:2], abs=0.004)
    rig.slide([NAMES[row]], offset_m := np.array([0.037, -0.022, 0]))
    rig.wait(0.1)
    assert tracker.see(pictures(rig)) == [NAMES[row]]
    assert np.abs(tracker.keypoints(NAMES)[0][row] - before_m[row] - offset_m).max() < 0.01
    tracker.look([NAMES[row]], rig.observe(), rig.state())
    assert tracker.keypoints(NAMES)[0][row, 1] - before_m[row, 1] == pytest.approx(offset_m, abs=0.003)


def test_what_is_hidden_in_part_or_wholly_has_not_moved(stage):
    rig, tracker = stage([0.45, 0.08, 0.03])
    for columns in range(0, 321, 10):
        seen = pictures(rig)
        for rgb in seen.values():
            rgb[:, :columns] = 235
        assert tracker.see(seen) == []


def test_a_bowl_takes_its_fruit_along_until_it_is_let_go(stage):
    _, tracker = stage(BOWL_M + np.array([0, 0, 0.01]))
    before_m, lift = tracker.keypoints(NAMES)[0], make_pose([0.1, 0, 0.2])
    rim = make_pose(BOWL_M + np.array([0, 0.092, 0.015]), DOWN)
    for hand, is_holding in ((rim, True), (lift @ rim, True)):
        tracker.feel(hand, is_holding)
    assert tracker.keypoints(NAMES)[1][:, 1].tolist() == [True, True, False]
    for hand in (lift @ rim, rim):
        tracker.feel(hand, False)
    assert tracker.keypoints(NAMES)[0][:2] == pytest.approx(before_m[:2] + lift[:3, 3], abs=1e-5)

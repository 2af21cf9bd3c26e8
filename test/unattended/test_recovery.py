"""Recoveries in MuJoCo, from the cameras alone, scored by the referee."""

from dataclasses import replace

import numpy as np
import pytest
from builders import facts
from unattended.household_world import ROBOT, SAFETY, SCENE, SETTINGS, lay_out, on_table, perceiver_of

from play_core.demos.task import read_tasks
from play_core.errors import MotionRefused
from play_core.geometry.poses import make_pose
from play_core.motion.arm import GatedArm
from play_core.perception.perceiver import Perceiver
from play_core.recovery.tidier import DepthTidier
from play_core.warping.policy import WarpPolicy
from play_rigs.kinematics import UrdfKinematics
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.referee import Referee


@pytest.fixture(scope="module")
def rig():
    with MujocoRig(SCENE, ROBOT, seed=3) as rig:
        yield rig


@pytest.fixture
def tidy(rig, scripted_folder):
    tidier = DepthTidier(read_tasks(scripted_folder), perceiver_of(scripted_folder), SETTINGS.perception)
    return lambda *stuck: tidier.tidy(rig.observe(), rig.state().base_from_tcp, stuck)


def carry_out(rig, proposal):
    (arm := GatedArm(rig, UrdfKinematics(ROBOT), SAFETY)).set_scene(rig.observe())
    for option in proposal.options:
        try:
            arm.execute(option.chunk)
        except MotionRefused:
            continue
        rig.wait(1.0)
        return option.demo
    raise AssertionError("the gate refused every way")


def position_m(rig, name):
    return rig.truth()[name].base_from_body[:2, 3]


def test_a_bowl_that_leans_on_a_can_is_set_upright(rig, tidy):
    lay_out(rig, can=on_table("can", 0.42, -0.15), bowl=on_table("bowl", 0.52, -0.15, ("y", 50), 0.055))
    referee, (fact,) = Referee(SCENE, rig), facts("bowl table")
    assert referee.fault(fact) == "the bowl is not upright"
    assert carry_out(rig, tidy()) == "setting the bowl upright"
    assert referee.holds(fact)


def test_a_bowl_that_no_task_moves_is_set_upright_too(rig, scripted_folder):
    task = replace(read_tasks(scripted_folder)["pineapple_into_bowl"], needs=facts("pineapple table"))
    tasks = {task.name: task}
    tidier = DepthTidier(tasks, Perceiver(tasks, SETTINGS.perception), SETTINGS.perception)
    can, fruit = on_table("can", 0.42, -0.15), on_table("pineapple", 0.62, 0.08)
    lay_out(rig, can=can, pineapple=fruit, bowl=on_table("bowl", 0.52, -0.15, ("y", 50), 0.055))
    carry_out(rig, tidier.tidy(rig.observe(), rig.state().base_from_tcp, ["pineapple"]))
    assert Referee(SCENE, rig).holds(*facts("bowl table"))
    assert tidier.tidy(rig.observe(), rig.state().base_from_tcp, ()).rejections == {}


def test_a_fruit_that_was_dropped_on_a_mug_is_put_on_the_table(rig, tidy):
    lay_out(rig, mug=on_table("mug", 0.5, -0.15), pineapple=on_table("pineapple", 0.5, -0.15, rise_m=0.09))
    carry_out(rig, tidy())
    assert Referee(SCENE, rig).holds(*facts("pineapple table"))


def test_a_fruit_beyond_the_reach_of_an_upright_hand_is_brought_back_once_it_is_stuck(rig, tidy):
    lay_out(rig, pineapple=on_table("pineapple", 0.84, -0.1, ("z", 60)))
    assert not tidy().options
    assert "strayed" in carry_out(rig, tidy("pineapple"))
    assert position_m(rig, "pineapple")[0] < 0.6


def test_a_fruit_that_touches_a_can_is_moved_clear_and_the_can_is_not(rig, tidy):
    lay_out(rig, can=on_table("can", 0.5, -0.085), pineapple=on_table("pineapple", 0.5, -0.15))
    carry_out(rig, tidy("pineapple"))
    assert np.linalg.norm(position_m(rig, "pineapple") - position_m(rig, "can")) > 0.11
    np.testing.assert_allclose(position_m(rig, "can"), [0.5, -0.085], atol=0.01)


def test_what_the_arm_cannot_put_right_is_named_for_a_person(rig, tidy):
    lay_out(rig, bowl=on_table("bowl", 0.5, -0.1, ("x", 180)), pineapple=make_pose([-1.0, 1.2, -0.65]))
    proposal = tidy()
    assert not proposal.options
    assert proposal.rejections["bowl"].startswith("the bowl at x 0.50 m, y -0.10 m has tipped over: set it")
    assert proposal.rejections["pineapple"].startswith("no camera sees the pineapple")


def test_a_tidy_scene_is_left_alone(rig, tidy):
    lay_out(rig, bowl=on_table("bowl", 0.5, 0.05), pineapple=on_table("pineapple", 0.45, -0.2))
    assert tidy("bowl", "pineapple").rejections == {}


def test_placements_leave_the_demos_spot_for_ones_not_yet_covered(rig, scripted_folder):
    lay_out(rig)
    scene, task, spots = rig.observe(), read_tasks(scripted_folder)["bowl_off_shelf"], []
    policy = WarpPolicy({task.name: task}, perceiver_of(scripted_folder), "regions")
    for _ in range(6):
        covered = np.array(spots) if spots else None
        option = policy.propose(task.name, ["demo_0"], scene, rig.state().base_from_tcp, covered).options[0]
        spots.append([*option.placed[0, :2], 0.0])
    gaps_m = np.linalg.norm(np.array(spots)[:, None] - spots, axis=-1)[np.triu_indices(len(spots), 1)]
    assert gaps_m.min() > 0.02
    assert (np.abs(np.array(spots)[:, :2] - (0.485, -0.08)) < (0.215, 0.26)).all()

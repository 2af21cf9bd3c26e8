"""The simulated hand, its tracker and the referee."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from play_core.dexterity.goals import Goal
from play_core.dexterity.hand import grasp_pose
from play_core.dexterity.pilot import action_for
from play_core.geometry.poses import make_pose
from play_core.settings import load_settings
from play_rigs.dexterity.environments import AssembleEnv, PlayEnv
from play_rigs.dexterity.script import scripted_action

SETTINGS = load_settings().dexterous
ANGLES = st.tuples(*[st.floats(-1, 1)] * 3)


def scripted(world, seed=0, meanwhile=lambda action: action):
    info = world.reset(seed=seed)[1]
    while "success" not in info:
        info = world.step(meanwhile(scripted_action(world)))[-1]
    return info


@settings(max_examples=20)
@given(ANGLES, ANGLES)
def test_poses_and_errors_agree_with_scipy(angles_rad, turn_rad):
    pose = make_pose((0.1, 0.2, 0.3), Rotation.from_euler("XYZ", angles_rad))
    assert grasp_pose(np.array([0.1, 0.2, 0.3, *angles_rad])) == pytest.approx(pose)
    goal = make_pose((0.1, 0.2, 0.3), Rotation.from_rotvec(turn_rad) * Rotation.from_matrix(pose[:3, :3]))
    assert Goal(goal, False).error(pose)[3:] == pytest.approx(turn_rad, abs=1e-4)
    swing = Rotation.from_rotvec(Goal(goal, True).error(pose)[3:])
    assert swing.apply(pose[:3, 2]) == pytest.approx(goal[:3, 2], abs=1e-6)


@pytest.mark.parametrize("kind", [PlayEnv, AssembleEnv])
def test_it_keeps_gymnasiums_contract(kind):
    check_env(kind(), skip_render_check=True)


@pytest.mark.parametrize("task", ["peg", "gear"])
def test_a_part_is_seated_only_if_it_fits_and_the_fingers_hold_it(task):
    world = AssembleEnv(task)
    assert scripted(world)["success"]
    assert world.simulator.model.neq == 0
    assert not scripted(world, meanwhile=lambda action: action * (np.arange(len(action)) != 6))["success"]
    too_tight = AssembleEnv(task, settings=SETTINGS.model_copy(update={"clearance_m": -0.00005}))
    assert scripted(too_tight) == {"success": False, "stage": 2}


def test_the_dense_reward_pays_more_for_inserting_than_for_lining_up_again_and_again():
    def earned(dithers):
        world, total = AssembleEnv("peg", is_shaped=True), 0.0
        info = world.reset(seed=1)[1]
        while "success" not in info:
            action = scripted_action(world)
            if dithers and np.array_equal(world.goal.pose, world.seat):
                action[:6] = action_for(np.array([0, 0.016, 0, 0, 0, 0]))
            _, reward, *_, info = world.step(action)
            total += reward
        assert info == {"success": not dithers, "stage": 2}
        return total

    assert earned(dithers=True) < earned(dithers=False)


def test_parts_start_untouched_and_at_least_ten_centimetres_away():
    world = AssembleEnv("gear", settings=SETTINGS.model_copy(update={"spread": 2}))
    for seed in range(50):
        world.reset(seed=seed)
        assert np.linalg.norm(world.simulator.pose[:2, 3]) >= 0.1
        assert world.simulator.touching() <= {-1}


def test_the_tracker_is_a_step_late_and_noisy():
    world, errors_m = AssembleEnv(), []
    world.reset(seed=0)
    for _ in range(25):
        before = world.simulator.pose
        world.step(scripted_action(world))
        errors_m.append(world.simulator.seen[:3, 3] - before[:3, 3])
    assert before[2, 3] > 0.06
    assert np.std(errors_m) == pytest.approx(SETTINGS.pose_noise_m, rel=0.3)


def test_play_has_many_things_unless_it_is_told_to_have_one():
    for objects, count in (("varied", 5), ("one", 1)):
        world, heights_m = PlayEnv(SETTINGS.model_copy(update={"objects": objects})), set()
        for seed in range(5):
            world.reset(seed=seed)
            heights_m.add(world.simulator.part.height_m)
            assert not world.simulator.part.fixture
        assert len(heights_m) == count

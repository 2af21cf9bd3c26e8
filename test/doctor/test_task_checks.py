from dataclasses import replace

import numpy as np
import pytest
from builders import HOUSEHOLD, PICK, facts, observation, pick_and_place, task, write_tasks
from scipy.spatial.transform import Rotation

from play_cli.doctor.findings import Status
from play_cli.doctor.tasks import TaskChecks
from play_core.checks.fingertips import fingertip_fault
from play_core.checks.resets import one_way_tasks
from play_core.demos.demo import read_demo, write_demo
from play_core.demos.task import write_task
from play_core.geometry.camera import Camera
from play_core.geometry.poses import make_pose
from play_core.motion.gate import Gate
from play_core.sensing import Observation, View
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import load_rig
from play_rigs.robot import load_robot

TCP_FROM_FLANGE = make_pose([0, 0, -0.1034], Rotation.from_euler("z", np.pi / 4))


def of_flange(trajectory):
    return replace(trajectory, base_from_tcp=trajectory.base_from_tcp @ TCP_FROM_FLANGE)


def from_above(thing_height_m):
    """A table, with a 4 cm square at PICK. A height of NaN is a hole in the depth."""
    pose = make_pose([*PICK[:2], 0.6], Rotation.from_euler("x", np.pi))
    camera = Camera(160, 120, np.array([[300, 0, 79.5], [0, 300, 59.5], [0, 0, 1.0]]), pose)
    depth_m = np.random.default_rng(0).normal(0.6, 0.002, (120, 160)).astype(np.float32)
    depth_m[49:71, 69:91] -= thing_height_m
    return Observation({"top": View(camera, np.zeros((120, 160, 3), np.uint8), depth_m)})


def test_flange_poses_are_told_from_fingertips_in_every_scripted_task(scripted_folder):
    demos = [read_demo(folder) for folder in sorted(scripted_folder.glob("*/demos/demo_0"))]
    assert [fingertip_fault(demo) for demo in demos] == [None] * 6
    assert all(fingertip_fault(replace(demo, trajectory=of_flange(demo.trajectory))) for demo in demos)


def test_flange_poses_are_told_from_fingertips_in_outside_demos(shared_data):
    demos = [read_demo(folder) for folder in shared_data.glob("warp_cases/*/demos/*")]
    assert [fingertip_fault(demo) for demo in demos] == [None] * 2
    assert all(fingertip_fault(replace(demo, trajectory=of_flange(demo.trajectory))) for demo in demos)


@pytest.mark.parametrize("seen_height_m", [0.0, np.nan], ids=["glass", "no depth"])
def test_a_tall_thing_that_depth_misses_is_no_fault(tmp_path, seen_height_m):
    views = from_above(seen_height_m)
    write_demo(tmp_path, views, pick_and_place(pick=np.array([*PICK[:2], 0.11])), views)
    assert fingertip_fault(read_demo(tmp_path)) is None


def test_a_demo_of_flange_poses_fails_with_the_fix(tmp_path):
    views = from_above(0.05)
    write_task(tmp_path, "Move it.", facts("cup table"), facts("cup shelf"))
    write_demo(tmp_path / "demos/good", views, pick_and_place(), views)
    write_demo(tmp_path / "demos/bad", views, of_flange(pick_and_place()), views)
    (finding,) = TaskChecks(tmp_path, {}).fingertips()
    assert finding.status is Status.FAILED
    assert finding.message.startswith("bad: its grasp closes on air, 8 cm short")
    assert "give those of the point between the fingertips" in finding.message


def test_a_demo_out_of_reach_is_a_warning_until_a_task_has_no_other(tmp_path):
    write_tasks(tmp_path)
    far = pick_and_place(place=np.array([1.1, 0.2, 0.03]))
    write_demo(tmp_path / "shelve/demos/far", observation(), far, observation())
    write_task(tmp_path / "dig", "Dig.", facts("cup shelf"), facts("cup table"))
    low = pick_and_place(pick=np.array([0.5, 0, -0.1]))
    write_demo(tmp_path / "dig/demos/low", observation(), low, observation())
    dig, shelve = TaskChecks(tmp_path, {}).reach(
        Gate(UrdfKinematics(load_robot("panda")), load_rig("mujoco").safety)
    )
    assert (dig.status, shelve.status) == (Status.FAILED, Status.WARNING)
    assert "below the table" in dig.message
    assert shelve.message.startswith("far: ")
    assert "teach it again" in shelve.message


def test_a_broken_task_does_not_hide_the_others(tmp_path):
    write_tasks(tmp_path)
    (tmp_path / "broken/demos").mkdir(parents=True)
    broken, sound = TaskChecks(tmp_path, {}).files()
    assert (broken.status, sound.status) == (Status.FAILED, Status.OK)
    assert "broken/task.yaml: no such file" in broken.message


def advice(*tasks):
    return {one.task: one.advice for one in one_way_tasks({one.name: one for one in tasks})}


def test_tasks_that_undo_one_another_need_no_reset():
    assert advice(*HOUSEHOLD.values()) == {}
    assert advice(*(task(a + b, f"cup {a}", f"cup {b}") for a, b in ("ab", "bc", "ca"))) == {}


def test_a_dead_end_fails_with_the_task_to_teach(tmp_path):
    write_tasks(tmp_path)
    (finding,) = TaskChecks(tmp_path, {}).resets()
    assert finding.status is Status.FAILED
    assert "no task can start" in finding.message
    assert "teach a task that needs [cup, shelf] and gives [cup, table]" in finding.message


def test_a_task_that_never_starts_again_is_found_among_others_that_go_on():
    found = advice(*(one for one in HOUSEHOLD.values() if one.name != "fruit_out"))
    assert list(found) == ["fruit_in"]
    assert "can never start again; teach a task that needs [fruit, bowl]" in found["fruit_in"]


def test_a_reset_that_its_own_needs_forbid_does_not_count():
    found = advice(task("both", "cup a, lid a", "cup b, lid b"), task("back", "cup b, lid a", "cup a"))
    assert "no task can start" in found["both"]


def test_a_task_that_strands_another_is_found():
    found = advice(task("left", "", "cup a"), task("right", "", "cup b"), task("fill", "cup c", "cup a"))
    assert "fill can never start again" in found["left"]


def test_a_misspelt_place_is_pointed_out():
    found = advice(task("up", "cup table", "cup shelf"), task("down", "cup shelf", "cup Table"))
    assert "spell them alike" in found["down"]

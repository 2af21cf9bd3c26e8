import numpy as np
import pytest
from motion.motion_world import HOME, KINEMATICS, ROBOT, safety
from rigs.rig_world import SCENE, SHELF_M, mujoco_rig

from play_core.demos.task import read_tasks
from play_core.errors import BadInput, PlayError
from play_core.resources import cache_dir
from play_rigs.assets.cache import cached_folder
from play_rigs.demonstrator import scripted_tasks
from play_rigs.demonstrator.performance import DemoFailed, perform


def heights_near_m(observation, position_m):
    points_m = np.vstack([view.points_m().reshape(-1, 3) for view in observation.views.values()])
    return points_m[np.linalg.norm(points_m[:, :2] - position_m[:2], axis=1) < 0.01, 2]


def test_a_demo_is_recorded_once_and_reads_back_as_a_users_would(tmp_path, monkeypatch):
    mujoco_rig()
    (tmp_path / "assets").symlink_to(cache_dir() / "assets")
    monkeypatch.setenv("ROBOT_PLAY_CACHE", str(tmp_path))
    name, progress = "pineapple_onto_shelf", []
    scene = SCENE.model_copy(update={"tasks": {name: SCENE.tasks[name]}})
    first, second = (
        scripted_tasks(scene, ROBOT, safety(), lambda *counts: progress.append(counts), 1) for _ in range(2)
    )
    assert first == second
    assert progress == [(0, 1), (1, 1)]

    (task,) = read_tasks(first).values()
    assert (task.name, task.needs, task.gives) == (name, (("pineapple", "table"),), (("pineapple", "shelf"),))
    (demo,) = task.demos.values()
    assert [waypoint.is_grasp for waypoint in demo.waypoints] == [True, False]
    assert demo.trajectory.base_from_tcp[[0, -1]] == pytest.approx(np.array([HOME, HOME]), abs=0.005)
    assert np.diff(demo.trajectory.times_s) == pytest.approx(1 / 15, abs=0.002)
    grasp_m, release_m = demo.waypoint_poses[:, :3, 3]
    assert set(demo.first().views) == set(SCENE.cameras)
    tops_m = [
        heights_near_m(views, at_m).max()
        for views in (demo.first(), demo.final())
        for at_m in (grasp_m, release_m)
    ]
    assert tops_m == pytest.approx([0.055, SHELF_M, 0, SHELF_M + 0.055], abs=0.008)


def test_a_grasp_too_weak_for_the_weight_makes_no_demo():
    task, rng = SCENE.tasks["pineapple_onto_shelf"], np.random.default_rng(0)
    with pytest.raises(DemoFailed, match="does not hold at the end"):
        perform(mujoco_rig(), KINEMATICS, safety(grasp_force_n=0.1), SCENE, task, rng)


def test_a_scene_without_tasks_is_bad_input():
    with pytest.raises(BadInput, match="tasks: is empty"):
        scripted_tasks(SCENE.model_copy(update={"tasks": {}}), ROBOT, safety())


def test_an_interrupted_cache_entry_is_absent_and_is_then_made_afresh(tmp_path, monkeypatch):
    def run_out_of_room(folder):
        (folder / "half").touch()
        raise OSError("no space left")

    monkeypatch.setenv("ROBOT_PLAY_CACHE", str(tmp_path))
    with pytest.raises(PlayError, match="no space left; set ROBOT_PLAY_CACHE"):
        cached_folder(tmp_path / "entry", run_out_of_room)
    assert not (tmp_path / "entry").exists()
    folder = cached_folder(tmp_path / "entry", lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.iterdir()] == ["whole"]

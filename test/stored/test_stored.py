"""What users have stored keeps opening. Never write a sample anew: add a folder for each new version.

The data are made up, and the world model's weights and pictures are blank, so that it packs small.
"""

import json
import shutil
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from learn.learn_world import cup_at, lesson

from play_cli.main import main
from play_core.calibration.files import read_mounting
from play_core.calibration.folder import Notes, read_captures
from play_core.demos.keyframes import read_keyframes
from play_core.demos.task import check_views, read_tasks
from play_core.settings import load_settings
from play_core.store.bag_reader import read_snapshots
from play_core.store.session import Session
from play_learn.dexterous.checkpoint import load_policy as load_dexterous
from play_learn.policy.checkpoint import load_policy
from play_learn.policy.examples import Examples
from play_learn.policy.training import train
from play_learn.world_model.checkpoint import World
from play_nodes.job import read_job
from play_rigs.dexterity.model import load_hand
from play_rigs.rig_file import load_rig
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene
from play_rigs.simulation import Simulation


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("version_*")), ids=lambda one: one.name, autouse=True
)
def _in_a_copy(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))


@pytest.fixture
def answer(capsys):
    def run(words):
        assert main([*words.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out.splitlines()[-1])

    return run


def test_a_task_and_its_demo():
    check_views(tasks := read_tasks(Path("tasks")))
    assert tasks["shelve"].gives == (("cup", "shelf"),)
    assert tasks["shelve"].demos["demo_0"].waypoint_poses[0, :3, 3] == pytest.approx((0.5, -0.15, 0.03))


def test_keyframes():
    (keyframe,) = read_keyframes(Path("lab"), duration_s=2)
    assert (keyframe.time, keyframe.pixel) == (1.5, (31, 24))


def test_a_labs_rigs_scene_robot_hand_and_settings():
    simulated, franka, ros = (load_rig(f"lab/{kind}.yaml") for kind in ("mujoco", "franka", "ros2_control"))
    assert list(load_scene(simulated.scene).things) == ["pineapple"]
    assert load_robot(simulated.robot).max_opening_m == 0.08
    assert (franka.cameras["wrist"].mount, franka.safety.keep_out[1].name) == ("tcp", "the wall")
    assert (ros.ros_domain, ros.arm.gripper_joint) == (101, "fr3_finger_joint1")
    assert len(load_hand("lab/hand.yaml").postures_rad) == 16
    assert load_settings(Path("lab/settings.yaml")).vlm.model == "mine"


def test_a_session_is_reported_and_exported(answer):
    told = answer("report session")
    assert (told["attempts"], told["judged_successes"], told["interventions"]) == (1, 1, 1)
    before, after = read_snapshots(next(Path("session/bags").iterdir()))
    assert (before.has_depth, after.stamp_s - before.stamp_s) == (True, 4)
    answer("export session --format robomimic --out set.hdf5")
    with h5py.File("set.hdf5") as file:
        assert len(file["data/demo_0/actions"]) >= 40


def test_a_setting_that_is_newer_than_a_session_has_its_default():
    assert read_job(Session(Path("session"))).settings.vlm.temperature is None


def test_a_session_resumes_with_its_scene():
    assert main(["prepare", "--out=session"]) == 0
    job = read_job(Session(Path("session")))
    assert (job.arguments.attempts, job.task_names) == (2, ("shelve",))
    with Simulation(job.rig, job.settings.recording, 0, Path("session")) as simulation:
        assert simulation.state().stamp_s > 60


def test_an_exported_data_set_is_imported(answer):
    (demo,) = answer("import lerobot --out imported")["demos"]
    assert [kind for kind, _ in demo["waypoints"]] == ["grasp", "release"]


def test_a_calibration_and_its_captures():
    assert read_mounting(Path("left.yaml")).parent_from_child[:3, 3] == pytest.approx((0.5, 0, 0.9))
    folder = read_captures(Path("captures"), Notes())
    assert (folder.notes.camera, len(folder.captures)) == ("left", 1)


def test_a_library_of_skills(answer):
    assert answer("skills show carry --library skills")["calls"] == ["by_rim"]


def test_a_policy_trains_on():
    card, rng = load_policy(Path("policy"))[0], np.random.default_rng(0)
    examples = Examples([lesson(cup_at(rng)) for _ in range(4)], failures=True)
    longer = examples.card(card.settings.model_copy(update={"steps": 3}))
    curve = train(examples, longer, Path("policy"), torch.device("cpu"), lambda step, loss: None)
    assert [row[0] for row in curve] == [1, 2, 3]


def test_a_world_model():
    with tarfile.open("world.tar.xz") as archive:
        archive.extractall(filter="data")
    (world := World.open(Path("world"))).require_parts()
    assert world.card.things == ("bowl", "pineapple")
    assert world.start("bowl_off_shelf", 0)


def test_a_dexterous_policy_acts_and_is_for_the_hand_that_ships(answer):
    assert load_dexterous(Path("dexterous"))[1](np.zeros(84, np.float32)).shape == (23,)
    words = "train dexterous assemble --from dexterous --hand allegro --steps 0 --workers 1 --config one.yaml"
    Path("one.yaml").write_text("dexterous: {environments: 1}")
    assert answer(words)["task"] == "peg"

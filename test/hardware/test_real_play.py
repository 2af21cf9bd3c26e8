"""A real rig's whole path, from the command line to the controller, with the stand-in for the robot."""

import os
import shutil
import signal
import time
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from motion.motion_world import KINEMATICS, make_arm, script
from nodes.graph_world import (
    ended,
    playing,
    read_bag,
    read_until,
    trigger,
    two_tasks,
    wait_for_motion,
    wait_until,
)
from rigs.rig_world import LAYOUT
from ros_arm.stand_in_world import stand_in
from scipy.spatial.transform import Rotation

from play_cli.main import main
from play_core.calibration.files import read_mounting, write_mounting
from play_core.calibration.intrinsics import read_intrinsics
from play_core.demos.trajectory import read_trajectory, write_trajectory
from play_core.errors import BadInput, MotionRefused
from play_core.geometry.poses import invert, make_pose
from play_core.motion.arm import GatedArm
from play_core.play.attempt import Result
from play_core.store.session import Session
from play_core.store.topics import recorded_topics
from play_nodes.convert import chunk_to_msg
from play_nodes.executor import ExecutorNode
from play_nodes.outside.rig import open_real_rig
from play_nodes.outside.ros import outside_node
from play_rigs.hardware.latch import Latch
from play_rigs.rig_file import load_real_rig

BRISK = {"velocity_share": 0.5, "acceleration_share": 0.4, "max_speed_m_s": 0.5, "near_speed_m_s": 0.1}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with stand_in(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def lab(running, tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT_PLAY_STATE", str(tmp_path / "state"))
    return running.reset(LAYOUT)


def test_play_awaits_an_enable_and_halts_for_a_stop(lab, tmp_path, scripted_folder):
    folder, rig = tmp_path / "out", lab.rig_file_with(safety=BRISK)
    database = Session(folder).database

    def await_the_wait(reason):
        assert reason in read_until(process, "The arm may not move")

    with (
        outside_node(lab.rig.ros_domain, "loopback", "a_person") as node,
        playing(*two_tasks(tmp_path, scripted_folder), "--rig", rig, "--attempts", 3) as process,
    ):
        await_the_wait("it has not been enabled")
        assert lab.counts()["goals"] == 0
        assert main(["enable", "--rig", str(rig)]) == 0
        wait_until(lambda: database.rows() or process.poll())
        assert lab.holds("pineapple", "shelf")

        wait_for_motion(process, folder)
        trigger(node, "/robot_play/stop")
        await_the_wait("/robot_play/stop was called")
        assert not lab.is_moving()
        goals = lab.counts()["goals"]
        assert "/robot_play/stop" in Latch(lab.rig.arm_name).reason()
        trigger(node, "/robot_play/enable")

        wait_until(lambda: lab.counts()["goals"] > goals)
        os.killpg(process.pid, signal.SIGINT)
        code, summary, err = ended(process)
    assert (code, summary["interventions"], lab.violations()) == (130, 1, 0), err
    assert "true_successes" not in summary
    played, stopped, *_ = (row.attempt for row in database.rows())
    assert (played.result, stopped.result) == (Result.SUCCESS, Result.ABORTED)
    bag = read_bag(folder / database.rows()[0].bag)
    assert bag.keys() == {topic.name for topic in recorded_topics(["left", "right", "wrist"])}
    assert {name for _, joints in bag["/joint_states"] for name in joints.name[:7]} == {
        *KINEMATICS.joint_names
    }


@pytest.mark.parametrize(("silent_s", "is_stopped"), [(0.0, False), (3600.0, True)])
def test_the_executor_brakes_a_real_arm_once_the_coordinator_is_silent(silent_s, is_stopped):
    arm, drive = make_arm()
    rig = SimpleNamespace(supervision=SimpleNamespace(watchdog_s=600.0))
    node = Mock(job=Mock(real_rig=rig, dry_run=False), _arm=arm, _goals=[], _heard_s=time.monotonic())
    node.stopping.return_value, node._drive.lead_s = False, 0.0
    goal = Mock(
        is_cancel_requested=False, request=Mock(park=False, chunk=chunk_to_msg(script((0.5, -0.3, 0.3))))
    )
    goal.publish_feedback = lambda _: setattr(node, "_heard_s", time.monotonic() - silent_s)
    outcome = ExecutorNode._move(node, goal).outcome
    assert ("the coordinator has gone silent" in str(outcome), drive.path_m[-1, 1] > -0.15) == (
        is_stopped,
    ) * 2


def test_a_dry_run_draws_its_plan_and_moves_nothing_even_when_enabled(lab, tmp_path, scripted_folder):
    Latch(lab.rig.arm_name).enable()
    with playing(
        *two_tasks(tmp_path, scripted_folder), "--rig", lab.rig_file, "--dry-run", "--in-process"
    ) as process:
        code, summary, err = ended(process)
    assert (code, summary["attempts"], lab.counts()["goals"]) == (0, 0, 0), err
    assert [path.name for path in (tmp_path / "out/dry_run").iterdir()] == ["pineapple_onto_shelf.png"]


LINK_FROM_OPTICAL = make_pose([0, 0, 0], Rotation.from_euler("xyz", [-90, 0, -90], degrees=True))


@pytest.mark.parametrize(
    ("spoil", "cause"), [(invert, "inverted"), (lambda pose: pose @ invert(LINK_FROM_OPTICAL), "optical")]
)
def test_a_wrong_camera_pose_gives_the_gate_no_view_to_move_by(lab, tmp_path, spoil, cause):
    right, wrong = lab.rig.cameras["left"].calibration, tmp_path / "left.yaml"
    mounting = read_mounting(right)
    write_mounting(
        wrong, read_intrinsics(right), replace(mounting, parent_from_child=spoil(mounting.parent_from_child))
    )
    rig_file = load_real_rig(lab.rig_file_with(cameras={"left": {"calibration": str(wrong)}}))
    with open_real_rig(rig_file, "a test") as rig:
        rig.latch.enable()
        for _ in range(2):
            with pytest.raises(BadInput, match=rf"cameras\.left: .*{cause}"):
                rig.observe()
        with pytest.raises(MotionRefused):
            GatedArm(rig, rig.kinematics, rig_file.safety).execute(script((0.4, -0.1, 0.4)))
    assert lab.counts()["goals"] == 0


def test_a_demo_of_flange_poses_is_refused_before_play_starts(lab, tmp_path, scripted_folder, capsys):
    source, task = scripted_folder / "pineapple_onto_shelf", tmp_path / "task"
    shutil.copytree(source / "demos/demo_0", task / "demos/mine")
    shutil.copy(source / "task.yaml", task)
    arguments = ["prepare", "--rig", str(lab.rig_file), "--tasks", str(task), "--out"]
    assert main([*arguments, str(tmp_path / "sound")]) == 0

    demo = read_trajectory(path := task / "demos/mine/trajectory.csv")
    write_trajectory(path, replace(demo, base_from_tcp=demo.base_from_tcp @ make_pose([0, 0, -0.1034])))
    assert main([*arguments, str(tmp_path / "out")]) == 2
    error = capsys.readouterr().err
    assert "demos/mine" in error
    assert "flange" in error
    assert not (tmp_path / "out").exists()

    assert main(["prepare", "--rig", "mujoco", "--out", str(tmp_path / "sound")]) == 2
    assert "cannot mix real and simulated" in capsys.readouterr().err

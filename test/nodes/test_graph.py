"""Play through the real nine processes, scored by the simulator's referee."""

import json
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from nodes.graph_world import (
    PATIENCE_S,
    ended,
    nodes_of,
    playing,
    read_bag,
    two_tasks,
    wait_for_motion,
    wait_until,
)

from play_core.play.attempt import Result
from play_core.store.session import Session
from play_core.store.topics import recorded_topics
from play_nodes.graph import NODES


@pytest.fixture
def arguments(tmp_path, scripted_folder):
    return two_tasks(tmp_path, scripted_folder)


def test_a_task_and_its_reverse_are_played_and_every_message_is_recorded(tmp_path, arguments):
    folder = tmp_path / "my séance"
    with playing(*arguments, "--attempts", 2, "--seed", 7, "--out", folder) as process:
        wait_for_motion(process, folder)
        assert nodes_of(folder).keys() == {*NODES} - {"driver"}
        code, summary, err = ended(process)
    assert code == 0, err
    assert nodes_of(folder) == {}
    assert (summary["attempts"], summary["false_successes"], len(summary["tasks"])) == (2, 0, 2)
    assert summary["true_successes"] == 2
    assert summary["judged_successes"] == summary["true_successes"]

    for row in Session(folder).database.rows():
        attempt, bag = row.attempt, read_bag(folder / row.bag)
        assert bag.keys() == {topic.name for topic in recorded_topics(["left", "right", "wrist"])}
        ((_, verdict),) = bag["/play/verdict"]
        assert (verdict.attempt_id, verdict.result) == (attempt.id, attempt.result)
        assert attempt.robot_seconds > attempt.end_stamp_s - attempt.start_stamp_s
        for topic, period_s in (("/joint_states", 0.02), ("/camera/wrist/color/image_raw/compressed", 0.1)):
            stamps_s = [attempt.start_stamp_s, *(stamp_s for stamp_s, _ in bag[topic]), attempt.end_stamp_s]
            assert np.diff(stamps_s).max() < 1.01 * period_s


def test_ctrl_c_brakes_closes_the_bag_and_the_session_resumes(tmp_path, arguments):
    folder, rig = tmp_path / "out", tmp_path / "rig.yaml"
    rig.write_text("kind: mujoco\nreal_time: true")
    with playing(*arguments, "--rig", rig, "--attempts", 2) as process:
        wait_for_motion(process, folder)
        os.killpg(process.pid, signal.SIGINT)
        code, summary, _ = ended(process)
    assert (code, summary["attempts"], summary["aborted"]) == (130, 1, 1)
    assert nodes_of(folder) == {}
    (row,) = Session(folder).database.rows()
    bag = read_bag(folder / row.bag)
    speeds_rad_s = [np.abs(joints.velocity).max() for _, joints in bag["/joint_states"]]
    assert speeds_rad_s[-1] < 0.15
    assert row.attempt.end_stamp_s < bag["/play/path"][0][1].poses[-1].header.stamp.sec

    with playing("--out", folder, "--rig", "mujoco", "--in-process") as process:
        code, summary, err = ended(process)
    assert (code, summary["attempts"], summary["true_successes"]) == (0, 2, 1), err
    assert Session(folder).database.rows()[1].attempt.start_stamp_s >= row.attempt.end_stamp_s


def test_a_killed_process_takes_the_graph_down_in_good_order(tmp_path, arguments):
    folder = tmp_path / "out"
    with playing(*arguments, "--attempts", 50) as process:
        wait_for_motion(process, folder)
        os.kill(nodes_of(folder)["judge"], signal.SIGKILL)
        err = process.communicate(timeout=PATIENCE_S)[1]
    wait_until(lambda: not nodes_of(folder))
    assert process.returncode == 1
    assert "the judge node was killed by SIGKILL" in err
    rows = Session(folder).database.rows()
    assert rows[0].attempt.result in (Result.ABORTED, Result.SUCCESS)
    assert "/command/gripper" in read_bag(folder / rows[0].bag)


def test_with_no_feasible_demo_the_arm_stays_and_each_demo_has_its_reason(tmp_path, arguments):
    (rig := tmp_path / "rig.yaml").write_text(
        "kind: mujoco\nsafety: {keep_out: [{name: the vase, lower_m: [0, 0.3, 0], upper_m: [1, 1, 0.3]}]}"
    )
    (tmp_path / "quick.yaml").write_text("perception: {grounding_demos: 1}\nplay: {looks: 1}")
    with playing(*arguments, "--rig", rig, "--in-process") as process:
        code, summary, err = ended(process)
    assert (code, summary["attempts"], summary["interventions"]) == (3, 0, 1)
    for number in range(2):
        assert f"pineapple_onto_shelf/demo_{number}: the gate refused it" in err
    assert "the vase" in err
    assert json.loads((tmp_path / "out/simulator.json").read_text())["steps"] == 0


@pytest.mark.skipif(not shutil.which("ros2"), reason="no registry has ros2 launch; source ROS 2 to run this")
def test_ros2_launch_plays_and_exits(tmp_path, arguments):
    named = [f"{flag[2:]}:={value}" for flag, value in zip(arguments[::2], arguments[1::2], strict=True)]
    command = ["ros2", "launch", "robot_play", "play.launch.py", *named]
    assert subprocess.run([*command, "attempts:=none"], timeout=PATIENCE_S, check=False).returncode == 1
    subprocess.run([*command, "attempts:=1"], timeout=PATIENCE_S, check=True)
    assert [row.true_success for row in Session(tmp_path / "out").database.rows()] == [True]
    assert nodes_of(tmp_path / "out") == {}

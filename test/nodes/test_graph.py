"""Play through the real nine processes, scored by the simulator's referee."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from nodes.graph_world import (
    PATIENCE_S,
    ended,
    nodes_of,
    playing,
    read_bag,
    read_until,
    trigger,
    two_tasks,
    wait_for_motion,
    wait_until,
)
from vlm.vlm_world import SUCCESS, says, serving
from watching.rviz_world import Watcher

from play_core.demos.demo import read_demo
from play_core.play.attempt import Result
from play_core.store.session import Session
from play_core.store.topics import recorded_topics
from play_nodes.graph import NODES
from play_nodes.outside.ros import outside_node
from play_rigs.mujoco.watch import read_watch


@pytest.fixture
def arguments(tmp_path, scripted_folder):
    return two_tasks(tmp_path, scripted_folder)


def test_play_records_every_message_outlives_a_killed_node_and_can_be_paused_and_stopped(tmp_path, arguments):
    folder = tmp_path / "my séance"
    session, heard = Session(folder), tmp_path / "heard"
    with (tmp_path / "quick.yaml").open("a") as config:
        config.write(f"\nalerts: {{command: 'echo $ROBOT_PLAY_EVENT >> {heard}'}}")
    with playing(*arguments, "--attempts", 50, "--seed", 7, "--out", folder) as process, ExitStack() as stack:
        domain = int(read_until(process, "ROS domain").split()[-1].rstrip("."))
        rviz = Watcher(node := stack.enter_context(outside_node(domain, "loopback", "a_person")))
        wait_until(lambda: process.poll() or session.database.count_attempts())
        wait_for_motion(process, folder)
        assert nodes_of(folder).keys() == {*NODES} - {"driver", "policy"}
        os.kill(nodes_of(folder)["logger"], signal.SIGKILL)
        read_until(process, "the logger node was killed by SIGKILL; the nodes start again")
        wait_until(lambda: process.poll() or session.database.count_attempts() > 1)
        wait_for_motion(process, folder)
        trigger(node, "/play/pause")
        read_until(process, "Paused.")
        attempts = session.attempts()
        trigger(node, "/play/resume")
        assert not session.pause_file.exists()
        trigger(node, "/play/stop")
        code, summary, err = ended(process)
    assert (code, nodes_of(folder), heard.read_text()) == (0, {}, "restart\n"), err
    assert [one.result for one in attempts[:3]] == [Result.SUCCESS, Result.ABORTED, Result.SUCCESS]
    assert (summary["false_successes"], summary["restarts"], len(summary["tasks"])) == (0, 1, 2)
    assert summary["judged_successes"] == summary["true_successes"]

    first, cut_off, *_ = session.database.rows()
    assert "/command/joint_trajectory" in read_bag(folder / cut_off.bag)
    attempt, bag = first.attempt, read_bag(folder / first.bag)
    assert bag.keys() == {topic.name for topic in recorded_topics(["left", "right", "wrist"])}
    ((_, verdict),) = bag["/play/verdict"]
    assert (verdict.attempt_id, verdict.result) == (attempt.id, attempt.result)
    assert attempt.robot_seconds > attempt.end_stamp_s - attempt.start_stamp_s
    for topic, period_s in (("/joint_states", 0.02), ("/camera/wrist/color/image_raw/compressed", 0.1)):
        stamps_s = [attempt.start_stamp_s, *(stamp_s for stamp_s, _ in bag[topic]), attempt.end_stamp_s]
        assert np.diff(stamps_s).max() < 1.01 * period_s
    assert (read_watch(folder, "unsafe"), len(read_watch(folder, "departure")) >= 2) == ([], True)

    assert (rviz.silent_topics(), rviz.unresolved_frames()) == ([], [])
    assert all(
        Path(mesh.get("filename").removeprefix("file://")).is_file() for mesh in rviz.urdf().iter("mesh")
    )
    assert any("All: 2 of 3" in tally.markers[0].text for tally in rviz.heard["/play/tally"])
    letters = rviz.heard["/play/tally"][0].markers[0].scale
    assert 0 < letters.x < letters.z, "RViz takes x as the width of a space"

    # With only two demos, a first success is worth keeping as a third.
    promoted = read_demo(folder / "demos" / attempt.task / "attempt_1")
    np.testing.assert_allclose(promoted.waypoint_poses[1, :2, 3], attempt.placed[0][:2], atol=0.03)


def test_ctrl_c_brakes_closes_the_bag_and_the_session_resumes_under_a_vlm(tmp_path, arguments):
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

    # It can judge, and gives no plan, so that the built-in planner has to step in.
    with serving(says(SUCCESS)) as server:
        with (tmp_path / "quick.yaml").open("a") as config:
            config.write(
                f"\nvlm: {{planner: true, judge: true, provider: openai, model: m, url: '{server.url}'}}"
            )
        with playing("--out", folder, "--rig", "mujoco", "--in-process") as process:
            code, summary, err = ended(process)
    assert (code, summary["attempts"], summary["true_successes"]) == (0, 2, 1), err
    resumed = Session(folder).attempts()[1]
    assert (resumed.judge, resumed.reason) == ("m", "It is on the shelf.")
    assert resumed.start_stamp_s >= row.attempt.end_stamp_s
    assert "the built-in planner takes over" in err


@pytest.mark.parametrize(
    ("flags", "number", "cause"),
    [([], signal.SIGKILL, "launcher"), (["--in-process"], signal.SIGHUP, "terminal")],
)
def test_someone_hears_of_an_end_that_nobody_meant(tmp_path, arguments, flags, number, cause):
    with (tmp_path / "quick.yaml").open("a") as config:
        config.write(f"\nalerts: {{command: 'cd {tmp_path}; echo $ROBOT_PLAY_MESSAGE > x; mv x heard'}}")
    with playing(*arguments, *flags) as process:
        wait_for_motion(process, tmp_path / "out")
        process.send_signal(number)
        _, err = process.communicate(timeout=PATIENCE_S)
    assert number == signal.SIGKILL or "The same --out resumes" in err
    wait_until((tmp_path / "heard").exists)
    assert cause in (tmp_path / "heard").read_text()


def test_with_no_feasible_demo_the_arm_stays_and_each_demo_has_its_reason(tmp_path, arguments):
    (rig := tmp_path / "rig.yaml").write_text(
        "kind: mujoco\nsafety: {keep_out: [{name: the vase, lower_m: [0, 0.3, 0], upper_m: [1, 1, 0.3]}]}"
    )
    (tmp_path / "quick.yaml").write_text("perception: {grounding_demos: 1}\nplay: {looks: 1, recoveries: 0}")
    with playing(*arguments, "--rig", rig, "--in-process") as process:
        code, summary, err = ended(process)
    assert (code, summary["attempts"], summary["interventions"]) == (3, 0, 1)
    for number in range(2):
        assert f"pineapple_onto_shelf/demo_{number}: the gate refused it" in err
    assert "the vase" in err
    assert json.loads((tmp_path / "out/simulator.json").read_text())["steps"] == 0


@pytest.mark.skipif(not shutil.which("ros2"), reason="no registry has ros2 launch; source ROS 2 to run this")
def test_ros2_launch_plays_outlives_a_killed_node_and_exits(tmp_path, arguments):
    named = [f"{flag[2:]}:={value}" for flag, value in zip(arguments[::2], arguments[1::2], strict=True)]
    command = ["ros2", "launch", "robot_play", "play.launch.py", *named]
    assert subprocess.run([*command, "attempts:=none"], timeout=PATIENCE_S, check=False).returncode == 1
    with subprocess.Popen([*command, "attempts:=2"]) as process:
        wait_for_motion(process, tmp_path / "out")
        os.kill(nodes_of(tmp_path / "out")["executor"], signal.SIGKILL)
        assert process.wait(PATIENCE_S) == 0
    assert [one.result for one in Session(tmp_path / "out").attempts()] == [Result.ABORTED, Result.SUCCESS]
    assert nodes_of(tmp_path / "out") == {}

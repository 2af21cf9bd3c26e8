"""`robot-play teach`, in a terminal, against the stand-in."""

import signal

import numpy as np
import pytest
import yaml
from rigs.rig_world import SHELF_M
from ros_arm.stand_in_world import stand_in
from teach.teach_terminal import in_terminal

from play_core.demos.task import check_views, read_tasks
from play_core.facts import Fact
from play_core.files import read_yaml
from play_core.geometry.poses import position_of

TASK = "pineapple_onto_shelf"


def test_a_task_is_taught_from_a_topic_and_ctrl_c_restores_the_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT_PLAY_STATE", str(tmp_path / "state"))
    tasks = tmp_path / "tasks"
    with stand_in(tmp_path / "rig") as robot:
        robot.tidy(TASK)
        rig_file = robot.rig_file_with(arm={"stale_s": 5})
        rig = read_yaml(rig_file)
        rig_file.write_text(yaml.safe_dump(rig | {"cameras": {"left": rig["cameras"]["left"]}}))
        arguments = ["teach", TASK, "--rig", rig_file, "--tasks", tasks, "--countdown", 0, "--max-gap", 60]
        with in_terminal(
            *arguments, "--topic", "/teleop/pose", "--gripper-topic", "/teleop/width"
        ) as terminal:
            terminal.answer("in a sentence:", "Shelve the pineapple.\n")
            terminal.answer("before it", "pineapple\n")
            terminal.answer("OBJECT on PLACE", "pineapple on table\n")
            terminal.answer("after it", "pineapple on shelf\n")
            terminal.answer("record a demo", "\n")
            terminal.answer("] start", " ")
            terminal.expect("Recording")
            robot.demonstrate(TASK)
            terminal.answer("give up", " ")
            terminal.answer("take the final views", "\n")
            terminal.answer("keep it", "k")
            terminal.expect("record a demo")
            assert not terminal.echoes
            terminal.process.send_signal(signal.SIGINT)
            assert terminal.process.wait(120) == 130
            assert terminal.echoes
        assert robot.holds("pineapple", "shelf")
        assert robot.counts()["goals"] == 0

    assert "Traceback" not in terminal.screen
    assert [path.name for path in tasks.iterdir()] == [TASK]
    check_views(found := read_tasks(tasks))
    task, demo = found[TASK], found[TASK].demos["demo_0"]
    assert (task.instruction, task.gives) == ("Shelve the pineapple.", (Fact("pineapple", "shelf"),))
    assert [waypoint.is_grasp for waypoint in demo.waypoints] == [True, False]
    assert np.diff(position_of(demo.waypoint_poses)[:, 2]) == pytest.approx(SHELF_M, abs=0.01)

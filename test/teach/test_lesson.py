"""The dialogue and the logic together, on an ideal arm and in MuJoCo."""

import signal
from itertools import chain, repeat

import numpy as np
import pytest
from motion.motion_world import FRUIT_M, HOME, KINEMATICS, FakeDrive, down, observe
from rigs.rig_world import GRASP, LAYOUT, ON_SHELF, SCENE, mujoco_rig
from teach.teach_world import Bench, lesson, showing

from play_cli.keys import ENTER, ESCAPE, SPACE, EndOfInput
from play_core.demos.task import check_views, read_tasks
from play_core.facts import Fact
from play_core.geometry.poses import make_pose, position_of
from play_core.sensing import Observation
from play_core.teaching.draft import REPLAY, WAYPOINTS, Draft
from play_rigs.referee import Referee


@pytest.fixture(autouse=True)
def own_latch(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT_PLAY_STATE", str(tmp_path / "state"))


@pytest.fixture
def tasks(tmp_path):
    return tmp_path / "tasks"


@pytest.fixture
def bench():
    return Bench(FakeDrive(), lambda: Observation({"right": observe().views["right"]}))


def shown(bench, short_m=0.0, **manner):
    grasp = make_pose([0, 0, short_m]) @ down(FRUIT_M)
    return showing(bench, grasp, ON_SHELF, speed_m_s=1.0, **manner)


def test_a_clumsy_demo_replays_slowly_in_a_scene_put_back_roughly(tasks, capsys):
    rig = mujoco_rig()
    bench, states = Bench(rig, rig.observe), []

    def put_back():
        rig.arrange(LAYOUT | {"pineapple": make_pose([0.04, -0.03, 0]) @ LAYOUT["pineapple"]})
        rig.on_state = states.append

    clumsy = showing(bench, GRASP, ON_SHELF, speed_m_s=0.1, tremor_m=0.001, pause_s=2)
    lesson(bench, tasks, ENTER, clumsy, ENTER, "e", put_back, "p", "e", "k", "q").run()

    said = capsys.readouterr().err
    assert "The replay has ended" in said
    assert "Note:" not in said
    assert Referee(SCENE, rig).holds(Fact("pineapple", "shelf"))
    steps_m = np.linalg.norm(np.diff([position_of(state.base_from_tcp) for state in states], axis=0), axis=1)
    assert 0.05 < (steps_m / np.diff([state.stamp_s for state in states])).max() < 0.11
    assert bench.latch.reason()

    check_views(found := read_tasks(tasks))
    (demo,) = found["shelve"].demos.values()
    assert demo.trajectory.base_from_tcp[[0, -1]] == pytest.approx(np.stack([HOME, HOME]), abs=1e-4)
    wrists = [views.views["wrist"].camera.position_m for views in (demo.first(), demo.final())]
    assert wrists[1] == pytest.approx(wrists[0], abs=0.002)
    assert all((demo.folder / picture).exists() for picture in (WAYPOINTS, REPLAY))


def test_a_replay_says_when_the_fingers_shut_on_nothing(bench, tasks, capsys):
    def lose_the_load():
        bench.drive.held_width_m = 0.0

    lesson(bench, tasks, ENTER, shown(bench), ENTER, "e", lose_the_load, "p", "e", "r", "q").run()
    assert "the fingers shut on nothing" in capsys.readouterr().err


def test_the_arm_moves_only_on_the_enable_key_and_any_key_stops_it(bench, tasks, capsys):
    def stop_once_moving():
        while bench.blocks < 20:
            yield None
        yield "x"

    bench.guide(KINEMATICS.home_rad + 0.3)
    with pytest.raises(EndOfInput):
        lesson(bench, tasks, ENTER, ENTER, "y", SPACE).run()
    assert bench.blocks == 0

    with pytest.raises(EndOfInput):
        lesson(bench, tasks, ENTER, "e", stop_once_moving()).run()
    assert "has not been parked: the motion was cancelled" in capsys.readouterr().err
    assert 0.1 < np.abs(bench.target_rad - KINEMATICS.home_rad).max() < 0.3
    assert bench.latch.reason()


def test_a_finished_recording_outlives_ctrl_c_and_is_finished_by_the_next_run(bench, tasks):
    def with_ctrl_c(key):
        if key == SPACE and bench.drive.grips:
            bench.guide = interrupt_once
        return key

    def interrupt_once(*_):
        del bench.guide
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        lesson(bench, tasks, ENTER, map(with_ctrl_c, shown(bench))).run()
    assert [path.name for path in tasks.iterdir()] == [".teaching"]
    lesson(bench, tasks, "f", ENTER, "s", "q").run()
    assert Draft(tasks, "shelve").has_final_views
    lesson(bench, tasks, "f", "k").run()
    assert list(read_tasks(tasks)["shelve"].demos) == ["demo_0"]


def test_what_is_given_up_redone_or_without_a_grasp_leaves_nothing(bench, tasks, capsys):
    given_up = [ENTER, SPACE, ESCAPE]
    no_grasp = [ENTER, SPACE, chain(repeat(None, 20), SPACE)]
    redone = [ENTER, shown(bench), "r"]
    lesson(bench, tasks, *given_up, *no_grasp, *redone, "q").run()
    said = capsys.readouterr().err
    assert "no demo: it was given up" in said
    assert "no demo: the gripper never closed" in said
    assert not list(tasks.iterdir())


def test_a_demo_starts_only_with_the_gripper_open(bench, tasks, capsys):
    with pytest.raises(EndOfInput):
        lesson(bench, tasks, ENTER, lambda: bench.drive.grip(30), SPACE, "g").run()
    assert "starts with the gripper open" in capsys.readouterr().err
    assert list(bench.wanted_grips) == [None]


def test_a_grasp_a_hands_length_short_of_its_object_cannot_be_kept(bench, tasks, capsys):
    with pytest.raises(EndOfInput):
        lesson(bench, tasks, ENTER, shown(bench, short_m=0.1034), ENTER, "s", "k").run()
    assert "Play would refuse this demo" in capsys.readouterr().err
    assert not (tasks / "shelve").exists()


def test_a_demo_that_the_gate_would_refuse_says_so_at_once(bench, tasks, capsys):
    through_the_shelf = shown(bench, height_m=0.12)
    lesson(bench, tasks, ENTER, through_the_shelf, "r", "q").run()
    assert "the safety gate would refuse it as shown" in capsys.readouterr().err

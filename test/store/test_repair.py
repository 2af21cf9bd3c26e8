"""What `kill -9` can leave behind, and reading bags back."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from builders import HOUSEHOLD, arm_state, attempt, observation
from motion.motion_world import KINEMATICS
from nodes.graph_world import read_bag

from play_core.motion.drive import Command
from play_core.play.attempt import Result
from play_core.store.bag import mcap_of
from play_core.store.bag_reader import read_motion, read_snapshots
from play_core.store.recorder import SessionRecorder
from play_core.store.session import Session
from play_core.store.telemetry import ArmModel, ArmTelemetry, PlayTelemetry

ARM = ArmModel(KINEMATICS, "base", ("finger",), lambda width_m: width_m / 2, {}, 30.0)
DONE = attempt("fruit_up")


def session_in(folder):
    (session := Session(folder)).begin_run({"refereed": False})
    return session


def recording(session):
    return SessionRecorder(session, HOUSEHOLD, 1e-9, None)


def play(recorder, moves=True):
    of_arm, of_play = ArmTelemetry(recorder.write, ARM), PlayTelemetry(recorder.write, "base", 80)
    of_arm._links_stamp_s = np.nan
    recorder.begin(DONE.id, 1, DONE.task)
    of_play.snapshot(observation(0.0))
    for stamp_s in range(1, 9) if moves else ():
        state = arm_state(float(stamp_s))
        of_arm.command(Command(stamp_s, 0.1, state.positions_rad[None], state.base_from_tcp[None], False))
        of_arm.state(state)
    return of_play


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    session = session_in(tmp_path_factory.mktemp("session"))
    with recording(session) as recorder:
        of_play = play(recorder)
        of_play.snapshot(observation(9.0))
        of_play.verdict(DONE)
        recorder.finish(DONE)
    return session.folder / session.database.rows()[0].bag


def test_snapshots_and_motion_read_back(whole):
    before, after = read_snapshots(whole)
    assert (before.stamp_s, after.stamp_s) == (0, 9)
    for name, view in observation().views.items():
        np.testing.assert_allclose(
            after.views[name].camera.base_from_camera, view.camera.base_from_camera, atol=1e-9
        )
        np.testing.assert_allclose(after.views[name].depth_m, view.depth_m, atol=1e-3)
        assert np.median(np.abs(after.views[name].rgb.astype(int) - view.rgb)) < 3
    motion = read_motion(whole)
    assert (motion.times_s.tolist(), motion.gripper_width_m[0]) == (
        list(range(8)),
        arm_state().gripper_width_m,
    )


def test_a_bag_cut_off_anywhere_is_made_whole_and_counted_once(whole, tmp_path):
    data, counts, results = mcap_of(whole).read_bytes(), [], []
    for length in np.linspace(0, len(data), 25).astype(int):
        session = session_in(tmp_path / str(length))
        (folder := session.bags / whole.name).mkdir(parents=True)
        # A file system may leave zeros where the last blocks should be.
        mcap_of(folder).write_bytes(data[:length] + bytes(length % 2 * 100))
        for _ in range(2):
            with recording(session):
                rows = session.database.rows()
        assert [path.name for path in session.bags.iterdir()] == [whole.name] * len(rows)
        for row in rows:
            assert (row.attempt.id, row.attempt.number, row.attempt.task) == (DONE.id, 1, DONE.task)
            counts.append(len(read_bag(folder)["/command/joint_trajectory"]))
            results.append(row.attempt.result)
    assert (counts == sorted(counts), counts[0] < 8, counts[-1]) == (True, True, 8)
    assert (results[0], results[-1]) == (Result.ABORTED, Result.SUCCESS)


@pytest.mark.parametrize(("moves", "results"), [(True, [Result.ABORTED]), (False, [])])
def test_a_bag_that_the_coordinator_never_finished_gets_a_row_if_the_arm_moved(tmp_path, moves, results):
    with recording(session := session_in(tmp_path)) as recorder:
        play(recorder, moves)
    assert [one.result for one in session.attempts()] == results
    assert all(row.true_success is None for row in session.database.rows())


def test_an_attempt_counts_though_the_logger_heard_none_of_its_motion_but_a_refusal_does_not(tmp_path):
    with recording(session := session_in(tmp_path)) as recorder:
        for is_refused in (True, False):
            play(recorder, moves=False)
            recorder.note_motion("demo_3")
            if is_refused:
                recorder.note("refusal", "")
    assert [(one.result, one.demo) for one in session.attempts()] == [(Result.ABORTED, "demo_3")]


def test_a_bag_that_has_been_moved_away_keeps_its_row(whole, tmp_path):
    session = Session(shutil.copytree(whole.parents[1], tmp_path / "copy"))
    shutil.rmtree(session.bags)
    with recording(session):
        assert session.attempts() == [DONE]


def test_a_session_without_the_optional_columns_opens_and_resumes(whole, tmp_path):
    session = Session(shutil.copytree(whole.parents[1], tmp_path / "copy"))
    with closing(sqlite3.connect(session.database.path)) as connection:
        for name in (
            "judge",
            "built_in_result",
            "built_in_reason",
            "mishaps",
            "confidence",
            "placed",
            "true_facts",
        ):
            connection.execute(f"ALTER TABLE attempts DROP COLUMN {name}")
        connection.execute("DROP TABLE queries")
    assert (session.attempts(), session.queries.spent_usd()) == ([DONE], 0)
    session.begin_run({})
    session.change_verdict(DONE)
    assert session.attempts() == [DONE]

import sqlite3
from contextlib import closing

import pytest
from builders import HOUSEHOLD, attempt, facts, observation

from play_core.errors import BadInput
from play_core.play.attempt import Result
from play_core.store.recorder import SessionRecorder
from play_core.store.report import summarise
from play_core.store.session import Session
from play_core.store.telemetry import PlayTelemetry


@pytest.fixture
def session(tmp_path):
    session = Session(tmp_path / "a folder, 100% #1?")
    session.begin_run({"refereed": True, "task_names": list(HOUSEHOLD)})
    return session


def record(session, number, result, before, after):
    truth = facts(before)
    with SessionRecorder(
        session, HOUSEHOLD, 1.0, lambda asked: [fact in truth for fact in asked]
    ) as recorder:
        done = attempt("fruit_up", 'it\'s "a"; DROP TABLE attempts', result, number)
        recorder.begin(done.id, number, done.task)
        PlayTelemetry(recorder.write, "base", 80).verdict(done)
        truth = facts(after)
        recorder.finish(done)
    return done


def test_the_report_counts_the_judge_and_the_referee_apart(session):
    done = [
        record(session, 1, Result.SUCCESS, "fruit table", "fruit shelf"),
        record(session, 2, Result.SUCCESS, "fruit table", "fruit table"),
        record(session, 3, Result.SUCCESS, "fruit shelf", "fruit shelf"),
        record(session, 4, Result.UNKNOWN, "fruit table", "fruit shelf"),
        record(session, 5, Result.ABORTED, "fruit table", "fruit shelf"),
    ]
    session.database.add_event("intervention", "")
    assert [row.attempt for row in session.database.rows()] == done
    summary = summarise(session)
    tally = {
        "attempts": 5,
        "judged_successes": 3,
        "true_successes": 2,
        "false_successes": 2,
        "unknown": 1,
        "aborted": 1,
        "unrefereed": 0,
    }
    assert summary["tasks"]["fruit_up"] == tally
    assert summary.items() >= (tally | {"robot_seconds": 60, "interventions": 1}).items()
    assert summary["tasks"]["bowl_up"]["attempts"] == 0


def test_facts_that_the_referee_does_not_know_are_counted_apart(session):
    with SessionRecorder(session, HOUSEHOLD, 1.0, lambda asked: [None] * len(asked)) as recorder:
        recorder.begin("id", 1, "fruit_up")
        recorder.finish(attempt("fruit_up"))
    assert (summarise(session)["unrefereed"], summarise(session)["false_successes"]) == (1, 0)


def test_without_a_referee_the_report_claims_no_truth(tmp_path):
    (session := Session(tmp_path)).begin_run({"refereed": False})
    assert "true_successes" not in summarise(session)


def test_a_refusal_leaves_no_bag_and_no_attempt(session):
    with SessionRecorder(session, HOUSEHOLD, 1.0, None) as recorder:
        recorder.begin("id", 1, "fruit_up")
        PlayTelemetry(recorder.write, "base", 80).snapshot(observation())
        recorder.note("refusal", "out of reach")
    assert list((session.folder / "bags").iterdir()) == []
    assert (summarise(session)["attempts"], summarise(session)["refusals"]) == (0, 1)


def test_a_row_is_committed_only_after_its_bag_has_closed(session, monkeypatch):
    closed = []
    monkeypatch.setattr(
        session.database,
        "add_attempt",
        lambda row: closed.append((session.folder / row.bag / "metadata.yaml").exists()),
    )
    record(session, 1, Result.SUCCESS, "", "")
    assert closed == [True]


def test_a_second_writer_is_refused_but_a_reader_is_not(session):
    with session.locked():
        with pytest.raises(BadInput, match="another play is writing"):
            Session(session.folder).begin_run({})
        assert summarise(Session(session.folder))["attempts"] == 0


def test_every_run_keeps_its_settings_and_versions(session):
    session.begin_run({"seed": 2})
    assert session.read()["seed"] == 2
    assert {"python", "robot_play", "numpy"} <= session.read()["packages"].keys()
    with closing(sqlite3.connect(session.database.path)) as connection:
        assert connection.execute("SELECT count(*) FROM runs").fetchone() == (2,)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("session.yaml", "format_version: 99", "upgrade robot_play"),
        ("session.yaml", "", "is damaged"),
        ("attempts.sqlite", "not a database" * 99, "is damaged"),
    ],
)
def test_a_session_that_cannot_be_read_says_why(session, file, text, cause):
    (session.folder / file).write_text(text)
    with pytest.raises(BadInput, match=cause):
        summarise(session)

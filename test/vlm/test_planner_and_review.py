import json
import threading
from types import SimpleNamespace

import pytest
import yaml
from builders import HOUSEHOLD, attempt, facts, observation
from nodes.graph_world import wait_until
from vlm.vlm_world import FAILURE, SUCCESS, fails, says, serving, vlm_settings

from play_core.play.attempt import AWAITED, BUILT_IN, Result, Verdict
from play_core.play.planner import Plan
from play_core.store.recorder import SessionRecorder
from play_core.store.telemetry import PlayTelemetry
from play_core.vlm.model import Model
from play_core.vlm.planner import VlmPlanner
from play_core.vlm.review import Reviewer, open_rows

BUILT_INS = Plan(("the built-in planner's",))


def plans(steps, now="fruit shelf, bowl table"):
    return says(json.dumps({"facts": facts(now), "reason": "So.", "steps": steps.split()}))


def plan(session, *script):
    told = []
    with serving(*script) as server:
        model = Model(vlm_settings(server, tries=1), session.queries, on_outage=told.append)
        planner = VlmPlanner(
            HOUSEHOLD, model, SimpleNamespace(plan=lambda *_: BUILT_INS), lambda: 1, told.append
        )
        return planner.plan("fruit_in", observation()), told, server.requests


def test_a_sound_plan_is_taken_but_not_the_models_word_that_there_is_none(session):
    assert plan(session, plans("fruit_down fruit_in"))[0].steps == ("fruit_down", "fruit_in")
    assert plan(session, plans(""))[0] == BUILT_INS


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (plans("fruit_in"), "fruit_in needs [fruit, table]"),
        (plans("fruit_down bowl_up fruit_in"), "fruit_in needs [bowl, table]"),
        (plans("fruit_down"), "must end with fruit_in"),
        (plans("juggle fruit_in"), "no task called juggle"),
        (plans("fruit_in", "fruit table, fruit shelf, bowl table"), "two places"),
        (says("First take the fruit down."), "not one JSON object"),
    ],
)
def test_an_unsound_plan_is_sent_back_once_and_then_the_built_in_planner_steps_in(session, reply, cause):
    found, (told,), requests = plan(session, reply)
    assert (found, len(requests)) == (BUILT_INS, 2)
    assert cause in told
    assert cause in requests[1][2]["messages"][0]["content"][-1]["text"]
    assert plan(session, reply, plans("fruit_down fruit_in"))[0].steps == ("fruit_down", "fruit_in")


def test_in_an_outage_the_built_in_planner_steps_in(session):
    found, (told,), _ = plan(session, fails(500))
    assert (found, "HTTP 500" in told) == (BUILT_INS, True)


def record(session, number):
    done = (
        attempt("fruit_up", number=number)
        .judged(Verdict(Result.SUCCESS, "built in"), BUILT_IN)
        .judged(AWAITED, "")
    )
    with SessionRecorder(session, HOUSEHOLD, 1.0, None) as recorder:
        recorder.begin(done.id, number, done.task)
        for stamp_s in (0.0, 9.0):
            PlayTelemetry(recorder.write, "base", 80).snapshot(observation(stamp_s))
        recorder.finish(done)


def reviewing(session, server, on_useless=print, **changes):
    settings = vlm_settings(server, tries=1, **changes)
    return Reviewer(
        session, HOUSEHOLD, settings, lambda: False, lambda why: None, on_useless, lambda done: None
    )


def verdicts(session):
    return [(one.result, one.judge) for one in session.attempts()]


def test_attempts_are_recorded_while_the_judge_thinks_and_its_verdict_reaches_row_and_bag(session):
    may_answer = threading.Event()
    with serving(lambda handler: may_answer.wait() and says(FAILURE)(handler), says(SUCCESS)) as server:
        record(session, 1)
        with reviewing(session, server) as reviewer:
            wait_until(lambda: server.requests)
            record(session, 2)
            assert verdicts(session) == [(Result.UNKNOWN, "")] * 2
            may_answer.set()
            reviewer.finish()
    assert verdicts(session) == [(Result.FAILURE, "tiny"), (Result.SUCCESS, "tiny")]
    metadata = yaml.safe_load((session.folder / session.database.rows()[0].bag / "metadata.yaml").read_text())
    assert metadata["rosbag2_bagfile_information"]["custom_data"]["result"] == "failure"


@pytest.mark.parametrize(
    ("script", "verdict", "asked"),
    [
        ([says(""), says(SUCCESS)], (Result.SUCCESS, "tiny"), 2),
        ([says("false")], (Result.UNKNOWN, "tiny"), 3),
        ([says("false"), fails(503)], (Result.UNKNOWN, "tiny"), 2),
        ([fails(503)], (Result.SUCCESS, BUILT_IN), 1),
    ],
)
def test_an_unknown_is_judged_again_and_only_silence_falls_back(session, script, verdict, asked):
    record(session, 1)
    with serving(*script) as server, reviewing(session, server) as reviewer:
        reviewer.finish()
        reviewer.check()
    assert (verdicts(session), len(server.requests)) == ([verdict], asked)


def test_resuming_without_the_vlm_leaves_nothing_waiting(session):
    record(session, 1)
    with serving(says(FAILURE)) as server, reviewing(session, server, judge=False):
        assert (verdicts(session), server.requests) == ([(Result.SUCCESS, BUILT_IN)], [])


@pytest.mark.parametrize(
    ("mended", "judge"),
    [({"reviews": 4}, "tiny"), ({"model": "large"}, "large"), ({"judge": False}, BUILT_IN)],
)
def test_a_judge_that_gives_no_verdicts_is_told_of_and_other_settings_judge_again(session, mended, judge):
    record(session, 1), record(session, 2)
    told = []
    with (
        serving(says(f"```json\n{SUCCESS}\n```")) as server,
        reviewing(session, server, told.append) as reviewer,
    ):
        reviewer.finish()
    assert ["code fence" in one for one in told] == [True]
    assert (verdicts(session), open_rows(session, vlm_settings(server))) == (
        [(Result.UNKNOWN, "tiny")] * 2,
        [],
    )
    with serving(says(SUCCESS)) as server, reviewing(session, server, **mended) as reviewer:
        reviewer.finish()
    assert verdicts(session) == [(Result.SUCCESS, judge)] * 2

"""Both real clients against a local server, through the judge."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from unittest import mock

import pytest
from builders import HOUSEHOLD, observation, settings_with
from hypothesis import given
from hypothesis import strategies as st
from vlm import vlm_world as world
from vlm.vlm_world import FAILURE, KEY, SUCCESS, fails, says, serving, vlm_settings

from play_core.errors import BadInput, Interrupted, VlmUnavailable
from play_core.play.attempt import Result, Verdict
from play_core.vlm.gemini import GeminiTransport
from play_core.vlm.judge import judge
from play_core.vlm.model import Model, check_ready
from play_core.vlm.openai_compatible import OpenAiTransport
from play_core.vlm.replies import Form, parse
from play_core.vlm.transport import RequestFailed, delay_in

VIEWS = observation(cameras=("left", "right", "wrist"))


@pytest.fixture(params=["gemini", "openai"])
def provider(request):
    return request.param


def ask(model):
    return judge(model, 7, HOUSEHOLD["fruit_up"], VIEWS, VIEWS)


def queries(session):
    with closing(sqlite3.connect(session.database.path)) as connection:
        return connection.execute("SELECT attempt, prompt, reply, problem, cost_usd FROM queries").fetchall()


def test_the_judge_is_shown_six_pictures_and_all_is_stored_with_the_attempt(provider, session):
    with serving(says(SUCCESS)) as server:
        verdict = ask(Model(vlm_settings(server, provider), session.queries))
    assert verdict == Verdict(Result.SUCCESS, "It is on the shelf.")
    ((path, headers, body),) = server.requests
    if provider == "gemini":
        assert (path, headers["x-goog-api-key"]) == ("/v1beta/models/tiny:generateContent", KEY)
        schema = body["generationConfig"]["responseJsonSchema"]
    else:
        assert (path, headers["Authorization"]) == ("/chat/completions", f"Bearer {KEY}")
        schema = body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["verdict"]["enum"] == ["success", "failure", "unknown"]
    assert json.dumps(body).count("image/jpeg") == 6
    ((attempt, prompt, reply, problem, cost_usd),) = queries(session)
    assert (attempt, reply, problem, cost_usd) == (7, SUCCESS, "", pytest.approx(0.003))
    assert (
        sum((session.folder / part["image"]).is_file() for part in json.loads(prompt) if "image" in part) == 6
    )


@pytest.mark.parametrize(
    ("host", "key"),
    [
        ("api.openai.com", "max_completion_tokens"),
        ("lab.openai.azure.com", "max_completion_tokens"),
        ("lab.westus.cloudapp.azure.com", "max_tokens"),
        ("127.0.0.1", "max_tokens"),
    ],
)
def test_a_reply_is_capped_by_the_name_that_its_server_knows(host, key):
    settings = settings_with(vlm={"provider": "openai", "model": "tiny", "url": f"https://{host}/v1"}).vlm
    with mock.patch("openai.OpenAI") as client, pytest.raises(RequestFailed, match="no chat completion"):
        OpenAiTransport(settings, "").send(["Is it?"], {}, 1.0)
    assert client().chat.completions.create.call_args.kwargs[key] == settings.most_tokens


def test_temperature_and_thinking_are_sent_only_when_set(provider, session):
    with serving(says(SUCCESS), says(SUCCESS)) as server:
        ask(Model(vlm_settings(server, provider), session.queries))
        ask(Model(vlm_settings(server, provider, temperature=0.0, thinking_level="none"), session.queries))
    plain, given = (body.get("generationConfig", body) for _, _, body in server.requests)
    added = {key: value for key, value in given.items() if key not in plain}
    assert added.pop("temperature") == 0
    if provider == "gemini":
        assert list(added.pop("thinkingConfig").values()) == [0]
    else:
        assert added.pop("reasoning_effort") == "none"
    assert not added


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (says(f"```json\n{SUCCESS}\n```"), "code fence"),
        (says(SUCCESS[:-5]), "not one JSON object"),
        (says(SUCCESS, "cut"), "cut off"),
        (says(SUCCESS, "blocked"), "blocked"),
        (says(""), "empty"),
        (says("false"), "not one JSON object"),
        (says('"false"'), "not one JSON object"),
        (says('{"success": "false"}'), "not of the form"),
        (says('{"reason": "No.", "verdict": "false"}'), "verdict"),
        (says('{"reason": "No.", "verdict": true}'), "verdict"),
        (says('{"reason": "No.", "verdict": "success", "success": "false"}'), "success"),
        (says('{"reason": "No.", "verdict": "failure", "verdict": "success"}'), "twice"),
        (says('{"reason": " ", "verdict": "success"}'), "no reason"),
        (says(f"It is not a case of {SUCCESS}"), "not one JSON object"),
        (world.blocks_the_question, "blocked|refused"),
        (world.has_no_choice, "empty"),
    ],
)
def test_a_reply_that_is_no_plain_answer_is_unknown(provider, session, reply, cause):
    with serving(reply) as server:
        verdict = ask(Model(vlm_settings(server, provider), session.queries))
    assert verdict.result == Result.UNKNOWN
    assert any(word in verdict.reason for word in cause.split("|"))


def test_a_fenced_failure_is_a_failure(session):
    with serving(says(f"```\n{FAILURE}\n```")) as server:
        assert ask(Model(vlm_settings(server), session.queries)).result == Result.FAILURE


@pytest.mark.parametrize("fault", [fails(503), fails(429), world.hangs_up, world.sends_a_web_page])
def test_a_passing_fault_is_tried_again(provider, session, fault, monkeypatch):
    monkeypatch.setattr("play_core.vlm.model._FIRST_DELAY_S", 0.0)
    with serving(fault, fault, says(SUCCESS)) as server:
        assert ask(Model(vlm_settings(server, provider), session.queries)).result == Result.SUCCESS
    assert [reply for _, _, reply, *_ in queries(session)] == [None, None, SUCCESS]


def test_the_servers_delay_is_kept(provider, session, monkeypatch):
    monkeypatch.setattr("play_core.vlm.model._FIRST_DELAY_S", 0.0)
    times_s = []

    def noting(reply):
        return lambda handler: (times_s.append(time.monotonic()), reply(handler))

    with serving(noting(fails(429, 0.4)), noting(says(SUCCESS))) as server:
        ask(Model(vlm_settings(server, provider), session.queries))
    assert times_s[1] - times_s[0] >= 0.4


def test_a_delay_beyond_the_deadline_is_kept_without_waiting_for_it(provider, session):
    with serving(fails(429, 3600), says(SUCCESS)) as server:
        model = Model(vlm_settings(server, provider, rest_s=0), session.queries)
        for _ in range(2):
            with pytest.raises(VlmUnavailable, match="HTTP 429"):
                ask(model)
    assert len(server.requests) == 1


def test_a_refused_key_is_not_retried_and_is_recorded_nowhere(provider, session):
    told = []
    with serving(fails(401)) as server:
        model = Model(vlm_settings(server, provider, rest_s=0), session.queries, on_outage=told.append)
        for _ in range(2):
            with pytest.raises(VlmUnavailable, match=r"HTTP 401: .*no luck with \[key\]"):
                ask(model)
    assert (len(server.requests), len(told)) == (2, 1)
    assert not any(KEY.encode() in path.read_bytes() for path in session.folder.rglob("*") if path.is_file())


def test_a_server_that_never_finishes_meets_the_deadline_or_a_stop(provider, session):
    with serving(world.drips) as server:
        with pytest.raises(VlmUnavailable, match="no reply in time"):
            ask(Model(vlm_settings(server, provider, deadline_s=0.3), session.queries))
        with pytest.raises(Interrupted):
            ask(Model(vlm_settings(server, provider, deadline_s=3600), session.queries, lambda: True))
    assert session.queries.spent_usd() > 0


def test_gemini_is_told_no_deadline_so_short_that_it_would_refuse_it():
    with serving(says(SUCCESS)) as server:
        transport = GeminiTransport(vlm_settings(server, "gemini"), KEY)
        for timeout_s in (30.0, 4.0):
            transport.send(["Well?"], {"type": "object"}, timeout_s)
    assert [headers["X-Server-Timeout"] for _, headers, _ in server.requests] == ["30", "10"]


def test_the_cap_is_never_passed_and_outlasts_a_restart(session):
    with serving(says(SUCCESS)) as server:
        settings = vlm_settings(server, spending_cap_usd=0.06)
        with pytest.raises(VlmUnavailable, match=r"spending cap of 0\.06 USD"):
            [ask(Model(settings, session.queries)) for _ in range(30)]
    assert 0 < session.queries.spent_usd() == pytest.approx(0.003 * len(server.requests))
    assert session.queries.spent_usd() <= 0.06


def test_gemini_needs_its_key_and_a_local_server_none(monkeypatch):
    for name in ("GEMINI_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BadInput, match="GEMINI_API_KEY is not set"):
        check_ready(settings_with().vlm)
    assert (
        check_ready(settings_with(vlm={"provider": "openai", "model": "m", "url": "http://127.0.0.1:1"}).vlm)
        == ""
    )


def test_a_delay_may_be_a_date():
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3000 < delay_in({"retry-after": date}) <= 3600
    assert [delay_in({"retry-after": text}) for text in ("7", "soon", "-1", "inf")] == [7, None, None, None]


class Named(Form):
    name: str


@given(st.text(), st.data())
def test_a_whole_reply_is_read_and_no_beginning_of_one(name, data):
    text = json.dumps({"name": name})
    assert parse(Named, text).name == parse(Named, f"```json\n{text}\n```").name == name
    with pytest.raises(ValueError, match="the reply is"):
        parse(Named, text[: data.draw(st.integers(0, len(text) - 1))])

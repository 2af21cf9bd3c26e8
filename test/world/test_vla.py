"""An outside policy, on a local server that speaks openpi's protocol."""

import json
import threading
from contextlib import contextmanager
from unittest.mock import Mock

import msgpack
import numpy as np
import pytest
from builders import settings_with
from websockets.sync.server import serve

from play_cli.main import main
from play_core.geometry.poses import turn_about
from play_core.policy import VLA
from play_core.store.episode import read_episode
from play_core.store.session import Session
from play_core.vla.client import Client, NoActions
from play_core.vla.policy import VlaPolicy
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import load_rig
from play_rigs.robot import load_robot


def packed(actions):
    array = np.array(actions)
    fields = {
        b"__ndarray__": True,
        b"data": array.tobytes(),
        b"dtype": array.dtype.str,
        b"shape": array.shape,
    }
    return msgpack.packb({"actions": fields, "server_timing": {"infer_ms": 1.0}})


def unpacked(fields):
    return (
        np.ndarray(fields[b"shape"], fields[b"dtype"], fields[b"data"])
        if b"__ndarray__" in fields
        else fields
    )


@contextmanager
def serving(*answers):
    """Its URL, and each request with its header. The last answer is repeated, and None is never sent."""
    heard, left = [], list(answers)

    def respond(socket):
        socket.send(msgpack.packb({}))
        for request in socket:
            heard.append(
                (msgpack.unpackb(request, object_hook=unpacked), socket.request.headers.get("Authorization"))
            )
            if (answer := left.pop(0) if left[1:] else left[0]) is not None:
                socket.send(answer)

    with serve(respond, "127.0.0.1", 0, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", heard


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("Traceback (most recent call last):\nKeyError: s3cret\n", "KeyError: the key"),
        (None, "has not answered"),
        (b"\xc1", "gave no actions"),
        (packed(np.zeros((10, 7))), "needs 8 numbers"),
        (packed(np.full((10, 8), np.nan)), "not a finite number"),
        (packed(np.full((10, 8), None)), "gave no actions"),
    ],
    ids=["error", "silence", "garbage", "short", "nan", "objects"],
)
def test_a_bad_answer_is_named_and_the_next_question_is_asked_anew(monkeypatch, answer, words):
    monkeypatch.setenv("VLA_KEY", "s3cret")
    with serving(answer, packed(np.ones((10, 8), np.float32))) as (url, heard):
        client = Client(settings_with(vla={"url": url, "key_variable": "VLA_KEY", "deadline_s": 2}).vla)
        with pytest.raises(NoActions, match=words):
            client.actions({"prompt": "go"}, 8)
        assert client.actions({"prompt": "go"}, 8).sum() == 80
        client.close()
    assert heard[-1] == ({"prompt": "go"}, "Api-Key s3cret")


@pytest.mark.parametrize(("kind", "value"), [("joint_velocity", -2.4), ("joint_position", 0.1)])
def test_the_other_kind_of_action_moves_nothing(kind, value):
    kinematics, outages = UrdfKinematics(load_robot(load_rig("mujoco").robot)), []
    state = Mock(positions_rad=kinematics.home_rad, gripper_width_m=0.08)
    with serving(packed(np.full((10, 8), value))) as (url, _):
        settings = settings_with(vla={"url": url, "actions": kind}).vla.model_copy(update={"cameras": {}})
        policy = VlaPolicy(
            settings, {"go": Mock(instruction="go")}, kinematics, lambda: state, outages.append
        )
        assert not policy.propose("go", [VLA], None, None).options
    assert f"vla.actions: is {kind}" in outages[0]


def test_it_moves_the_arm_as_far_as_the_gate_allows_and_the_demos_stand_in_for_it(scripted_folder, tmp_path):
    turning, diving = np.zeros((2, 10, 8))
    turning[:, 0], turning[4:, 7], diving[:, 1] = 0.1, 1, 1
    diving[:, 7] = 1
    with serving(packed(turning), packed(diving), packed(diving), packed(diving), packed(diving), "down") as (
        url,
        heard,
    ):
        settings = {
            "vla": {"url": url, "share": 1, "step_rad": 0.2},
            "recording": {"width": 64, "height": 48, "frame_rate_hz": 2},
        }
        (config := tmp_path / "vla.yaml").write_text(json.dumps(settings))
        words = "--tasks", scripted_folder, "--out", tmp_path / "out", "--config", config, "--attempts", 1
        assert main(["play", *map(str, words), "--in-process"]) == 0
    with serving("down") as (settings["vla"]["url"], _):
        config.write_text(json.dumps(settings))
        assert main(["play", *map(str, words[:-1]), "2", "--in-process"]) == 0
    session, (first, second) = Session(tmp_path / "out"), (one[0] for one in heard[:2])
    own, stood_in = session.database.rows()
    assert (own.attempt.demo, stood_in.attempt.result, len(session.database.events("vla"))) == (
        VLA,
        "success",
        1,
    )
    assert "the gate refused it" in own.attempt.reason
    assert first["prompt"] == read_episode(session.folder / own.bag, 2).labels["instruction"]
    assert first["observation/wrist_image_left"].shape == (224, 224, 3)
    joints_rad = np.array([one["observation/joint_position"] for one in (first, second)])
    before, after = UrdfKinematics(load_robot(load_rig("mujoco").robot)).tcp_pose(joints_rad)
    assert after == pytest.approx(turn_about(np.zeros(3), 8 * 0.1 * 0.2) @ before, abs=0.005)
    assert [one["observation/gripper_position"][0] for one in (first, second)] == pytest.approx(
        [0, 1], abs=0.05
    )

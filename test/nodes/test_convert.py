"""Every value survives being made a message, serialised by ROS, and read back."""

import dataclasses
from collections.abc import Mapping

import numpy as np
import pytest
from builders import PICK, arm_state, attempt, observation, pick_and_place
from rclpy.serialization import deserialize_message, serialize_message

from play_core.errors import BadInput, MotionRefused, MotionStopped, PlayError
from play_core.geometry.poses import turn_about
from play_core.motion.chunk import Chunk
from play_core.perception.anchors import Anchor, DemoMatch
from play_core.perception.cloud import Cloud
from play_core.policy import Option, Proposal
from play_core.sensing import Observation
from play_nodes import convert, convert_plans

PATH = pick_and_place()
CHUNK = Chunk(PATH.times_s, PATH.base_from_tcp, PATH.gripper_width_m < 0.05, (np.array([PICK, PICK + 1]),))
TURNED, SHAPE = turn_about(PICK, [1.0]), Cloud(*np.arange(18).reshape(3, 2, 3) / 8)
COLOUR_ONLY = Observation({"left": dataclasses.replace(observation().views["left"], depth_m=None)})


def assert_same(found, expected):
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, Mapping):
        assert_same(tuple(found.items()), tuple(expected.items()))
    elif isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_allclose(found, expected, atol=1e-6)
    else:
        assert found == expected


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("observation", observation(12.34)),
        ("observation", COLOUR_ONLY),
        ("state", arm_state(5.02)),
        (
            "proposal",
            Proposal((Option("démo", CHUNK, PATH.base_from_tcp[:2], 0.9, 7),), {"b": "no"}, "it moved"),
        ),
        ("proposal", Proposal((Option("a", CHUNK, PATH.base_from_tcp[:2], 0.9),), setback="it fell")),
        (
            "match",
            DemoMatch(
                "a",
                (Anchor(load_from_demo=TURNED, shape=SHAPE, is_stand_in=True, room_m=np.array([0.5])),),
                visits=((3, 9),),
            ),
        ),
        (
            "match",
            DemoMatch("a", (Anchor(turn_about(PICK, [0, 2.0]), 0.8, np.array([PICK])), Anchor(follows=0))),
        ),
        ("match", DemoMatch("a", rejection="not in view")),
        ("attempt", attempt()),
    ],
)
def test_round_trip(kind, value):
    module = convert_plans if kind in ("proposal", "match") else convert
    message = getattr(module, f"{kind}_to_msg")(value)
    message = deserialize_message(serialize_message(message), type(message))
    assert_same(getattr(module, f"{kind}_from_msg")(message), value)


def test_a_views_calibration_is_whole_for_a_reader_of_rectified_images():
    (view,) = convert.observation_to_msg(COLOUR_ONLY).views
    np.testing.assert_allclose(view.info.p.reshape(3, 4)[:, :3], COLOUR_ONLY.views["left"].camera.matrix)


@pytest.mark.parametrize("kind", [PlayError, BadInput, MotionRefused, MotionStopped])
def test_an_error_crosses_the_graph_as_itself(kind):
    with pytest.raises(PlayError, match="why") as caught:
        convert.raise_unless_ok(convert.outcome_of(kind("why")))
    assert type(caught.value) is kind


@pytest.mark.parametrize("poses", [[], [0.0] * 6, [0.0] * 7, [float("nan"), 0, 0, 0, 0, 0, 1.0]])
def test_a_malformed_chunk_is_an_error_and_no_crash(poses):
    message = convert.chunk_to_msg(CHUNK)
    message.poses = convert.sequence(poses)
    with pytest.raises(BadInput):
        convert.chunk_from_msg(message)

"""Bags are read back by `rosbags`, which did not write them, and messages by ROS's own deserialiser."""

import contextlib

import cv2
import numpy as np
import pytest
import yaml
from builders import arm_state, attempt, observation, pick_and_place
from mcap.exceptions import EndOfFile
from mcap.reader import NonSeekingReader
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import make_pose
from play_core.motion.chunk import Chunk
from play_core.motion.drive import Command
from play_core.policy import Option
from play_core.store.bag import BagWriter
from play_core.store.telemetry import ArmModel, ArmTelemetry, PlayTelemetry
from play_core.store.topics import Topic, recorded_topics
from play_nodes.names import class_of
from play_rigs.kinematics import UrdfKinematics
from play_rigs.robot import load_robot

ROBOT = load_robot("panda")
KINEMATICS = UrdfKinematics(ROBOT)


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    writer, path = (
        BagWriter(tmp_path_factory.mktemp("bags") / "000001", {"task": "étagère"}),
        pick_and_place(),
    )
    model = ArmModel(
        KINEMATICS,
        ROBOT.base_frame,
        ROBOT.finger_joint_names,
        lambda width_m: width_m / 2,
        KINEMATICS.parent_names,
        30.0,
    )
    arm, play = ArmTelemetry(writer.write, model), PlayTelemetry(writer.write, ROBOT.base_frame, 90)
    play.snapshot(observation(1.0))
    play.option(
        "shelve", Option("a", Chunk(path.times_s, path.base_from_tcp, None), path.base_from_tcp[:2], 1.0), 1.0
    )
    arm.command(Command(1.0, 0.01, np.tile(ROBOT.home_rad, (10, 1)), path.base_from_tcp[:10], True))
    arm.state(arm_state(1.25))
    play.frames(observation(1.5))
    play.verdict(attempt())
    writer.close("success")
    return writer.folder


@pytest.fixture(scope="module")
def messages(bag):
    found = {}
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)
            kind = class_of(Topic(connection.topic, connection.msgtype))
            found.setdefault(connection.topic, []).append(deserialize_message(bytes(data), kind))
    return found


def test_the_metadata_describes_every_topic(bag, messages):
    information = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    counts = {
        entry["topic_metadata"]["name"]: entry["message_count"]
        for entry in information["topics_with_message_count"]
    }
    expected = recorded_topics(["left", "right"], streams_depth=True)
    assert counts == {topic.name: len(messages[topic.name]) for topic in expected}
    assert information["starting_time"] == {"nanoseconds_since_epoch": 10**9}
    assert information["duration"] == {"nanoseconds": 8 * 10**9}
    assert information["custom_data"] == {"task": "étagère", "result": "success"}


def test_the_metadata_has_all_that_rosbag2_writes(bag, shared_data):
    ours, theirs = (
        yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
        for folder in (bag, shared_data / "rosbag2/mcap/talker")
    )
    assert ours.keys() >= theirs.keys()
    ours, theirs = (one["topics_with_message_count"][0]["topic_metadata"] for one in (ours, theirs))
    assert ours.keys() >= theirs.keys()


def test_joints_torques_and_commands_keep_their_values(messages):
    (joints,), (command,), (gripper,) = (
        messages[name] for name in ("/joint_states", "/command/joint_trajectory", "/command/gripper")
    )
    assert dict(zip(joints.name, joints.effort, strict=True))["panda_joint4"] == 3
    assert list(joints.position[-2:]) == [0.04, 0.04]
    assert (command.points[-1].time_from_start.nanosec, tuple(command.points[-1].positions)) == (
        10**8,
        ROBOT.home_rad,
    )
    assert (list(gripper.position), list(gripper.effort)) == ([0], [30])
    assert messages["/play/verdict"][0].result == "success"


def test_tf_leads_from_the_base_to_the_fingertips_and_the_cameras(messages):
    by_child = {one.child_frame_id: one for message in messages["/tf"] for one in message.transforms}

    def base_from(frame):
        if frame == ROBOT.base_frame:
            return np.eye(4)
        t, q = by_child[frame].transform.translation, by_child[frame].transform.rotation
        return base_from(by_child[frame].header.frame_id) @ make_pose(
            [t.x, t.y, t.z], Rotation.from_quat([q.x, q.y, q.z, q.w])
        )

    np.testing.assert_allclose(
        base_from(ROBOT.tcp_frame), KINEMATICS.tcp_pose(arm_state().positions_rad), atol=1e-9
    )
    frame = messages["/camera/right/color/camera_info"][0].header.frame_id
    np.testing.assert_allclose(
        base_from(frame), observation().views["right"].camera.base_from_camera, atol=1e-9
    )


def test_images_decode_as_image_transport_does(messages):
    (colour,), (depth,) = (
        messages[f"/camera/left/{name}"]
        for name in ("color/image_raw/compressed", "snapshot/depth/compressedDepth")
    )
    bgr = cv2.imdecode(np.array(colour.data), cv2.IMREAD_COLOR)
    np.testing.assert_allclose(bgr[8, 8, ::-1], observation().views["left"].rgb[8, 8], atol=4)
    assert cv2.imdecode(np.array(depth.data)[12:], cv2.IMREAD_UNCHANGED)[0, :2].tolist() == [0, 800]


def test_a_bag_that_is_never_closed_keeps_what_was_flushed(tmp_path):
    writer, count = BagWriter(tmp_path / "bag", {}, flush_s=0), 0
    PlayTelemetry(writer.write, "base", 90).verdict(attempt())
    with (tmp_path / "bag/bag_0.mcap").open("rb") as file, contextlib.suppress(EndOfFile):
        for _ in NonSeekingReader(file).iter_messages(log_time_order=False):
            count += 1
    assert count == 1
    writer.abandon()

from itertools import count

import numpy as np
import pytest
from geometry_msgs.msg import Pose, PoseStamped, PoseWithCovarianceStamped, Transform, TransformStamped, Twist
from motion.motion_world import KINEMATICS, ROBOT
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from ros_arm.stand_in_world import PATIENCE_S, until
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float32, Float64MultiArray, String
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from play_core.errors import BadInput
from play_core.geometry.poses import invert, make_pose, rotation_of
from play_nodes.graph import claim_domain
from play_nodes.outside.ros import outside_node
from play_nodes.outside.teleop import PoseTopic, WidthTopic

JOINTS_RAD = (KINEMATICS.home_rad + 0.2).tolist()
TCP = KINEMATICS.tcp_pose(np.array(JOINTS_RAD))
FLANGE = KINEMATICS.link_poses(np.array(JOINTS_RAD), 0.08)[KINEMATICS.link_names.index("panda_link8")]
BASE_FROM_WORLD = make_pose([0.1, 0.2, -0.75], Rotation.from_euler("z", np.pi / 2))
FR3 = [f"fr3_joint{number}" for number in range(1, 8)]
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NUMBERS = count()


@pytest.fixture(scope="module")
def node():
    domain, claim = claim_domain()
    with claim, outside_node(domain, "loopback") as node:
        yield node


def filled(message, pose):
    inner = message
    while field := next((name for name in ("pose", "transform") if hasattr(inner, name)), None):
        inner = getattr(inner, field)
    point, turn = (getattr(inner, name) for name in inner.get_fields_and_field_types())
    point.x, point.y, point.z = pose[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = rotation_of(pose).as_quat().tolist()
    return message


def listening(node, kind, qos=10, **arguments):
    publisher = node.create_publisher(kind, f"/teleop_{next(NUMBERS)}", qos)
    feed = PoseTopic(node, publisher.topic_name[1:], ROBOT, KINEMATICS, discovery_s=PATIENCE_S, **arguments)
    return publisher, feed


def heard(node, message, qos=10, **arguments):
    publisher, feed = listening(node, type(message), qos, **arguments)
    return until(lambda: publisher.publish(message) or feed.latest())[0]


@pytest.mark.parametrize(
    "message",
    [
        *(
            filled(kind(), TCP)
            for kind in (Pose, PoseStamped, PoseWithCovarianceStamped, Transform, TransformStamped, Odometry)
        ),
        JointState(name=["fr3_finger_joint1", *FR3[::-1]], position=[0.04, *JOINTS_RAD[::-1]]),
        JointTrajectory(
            joint_names=list(ROBOT.joint_names), points=[JointTrajectoryPoint(positions=JOINTS_RAD)]
        ),
        Float64MultiArray(data=JOINTS_RAD),
    ],
    ids=lambda message: type(message).__name__,
)
def test_each_type_gives_the_fingertips_pose_from_a_best_effort_publisher(node, message):
    assert heard(node, message, qos_profile_sensor_data) == pytest.approx(TCP)


@pytest.mark.parametrize("link", ["flange", "panda_link8", "fr3_link8"])
def test_flange_poses_are_converted_when_told(node, link):
    assert heard(node, filled(Pose(), FLANGE), link=link) == pytest.approx(TCP)


@pytest.mark.parametrize("frame", ["world", "0.1,0.2,-0.75,0,0,0.70711,0.70711"])
def test_poses_in_another_frame_are_converted_when_told(node, frame):
    edge = filled(TransformStamped(child_frame_id=ROBOT.base_frame), invert(BASE_FROM_WORLD))
    edge.header.frame_id = "world"
    node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[edge]))
    message = filled(PoseStamped(), invert(BASE_FROM_WORLD) @ FLANGE)
    assert heard(node, message, link="flange", frame=frame) == pytest.approx(TCP)


def test_messages_without_a_pose_count_as_silence(node):
    nowhere = filled(Pose(), TCP)
    nowhere.position.x = np.nan
    for message, lack in (
        (nowhere, "a valid pose"),
        (JointState(name=["pan"], position=[0.0]), "panda_joint1"),
    ):
        publisher, feed = listening(node, type(message))
        until(lambda: publisher.publish(message) or feed.latest() or lack in feed.silence)  # noqa: B023
        assert feed.latest() is None


@pytest.mark.parametrize(
    ("kind", "arguments", "fault"),
    [
        (Twist, {}, "holds no pose.*leave out --topic"),
        (JointState, {"link": "flange"}, "leave out --poses-of"),
        (Pose, {"link": "elbow"}, "--poses-of: .*panda_link8"),
        (Pose, {"frame": "1,2,3"}, "X,Y,Z,QX,QY,QZ,QW"),
    ],
)
def test_what_cannot_give_poses_is_refused(node, kind, arguments, fault):
    with pytest.raises(BadInput, match=fault):
        listening(node, kind, **arguments)


def test_a_wrong_name_is_refused(node):
    node.create_publisher(Pose, "/leader/pose", 10)
    until(lambda: "/leader/pose" in dict(node.get_topic_names_and_types()))
    for topic, fault in (
        ("/leader/pos", "there is /leader/pose"),
        ("a b", "no topic's name"),
        ("", "no topic's"),
    ):
        with pytest.raises(BadInput, match=fault):
            PoseTopic(node, topic, ROBOT, KINEMATICS, discovery_s=0)
    with pytest.raises(BadInput, match="TF does not join 'map'"):
        PoseTopic(node, "/leader/pose", ROBOT, KINEMATICS, frame="map", discovery_s=0)


@pytest.mark.parametrize(
    ("message", "value_range", "width_m"),
    [
        (Float32(data=0.03), None, 0.03),
        (Float32(data=0.25), (0.0, 1.0), 0.06),
        (Bool(data=True), None, 0.0),
        (Bool(data=True), (1.0, 0.0), 0.08),
        (JointState(name=[*FR3, "fr3_finger_joint1"], position=[*JOINTS_RAD, 0.02]), None, 0.04),
        (JointState(name=["knuckle"], position=[0.4]), (0.0, 0.8), 0.04),
    ],
)
def test_an_opening_is_heard_even_if_latched_long_before(node, message, value_range, width_m):
    publisher = node.create_publisher(type(message), f"/teleop_{next(NUMBERS)}", LATCHED)
    publisher.publish(message)
    feed = WidthTopic(node, publisher.topic_name, ROBOT, value_range, PATIENCE_S)
    until(lambda: feed.latest() is not None)
    assert feed.latest() == pytest.approx(width_m)


def test_a_topic_of_text_is_no_gripper(node):
    node.create_publisher(String, "/words", 10)
    with pytest.raises(BadInput, match="holds no opening"):
        WidthTopic(node, "/words", ROBOT, discovery_s=PATIENCE_S)

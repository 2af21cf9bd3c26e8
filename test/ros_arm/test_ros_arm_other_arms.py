"""An arm that is no Franka: six joints, a `world` root, turning fingers that mimic, and awkward meshes."""

import re
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import yaml
from motion.motion_world import FRUIT, FRUIT_M, TABLE, above, down, observe, safety, script
from rclpy.node import Node
from ros_arm.other_arm_world import CLOSED_RAD, OPENING_M, Driver, width_at_m, write_robot
from ros_arm.stand_in_world import until
from scipy.spatial.transform import Rotation

from play_core.errors import BadInput, MotionRefused, PlayError
from play_core.geometry.poses import invert, make_pose, transform
from play_core.motion.arm import GatedArm
from play_core.motion.kinematics import Role
from play_nodes.outside.joints import JointFeed
from play_nodes.outside.ros import outside_node
from play_nodes.outside.ros_arm import RosArmLink
from play_nodes.stand_in import names
from play_nodes.stand_in.domain import claim_own_domain
from play_rigs.hardware.drive import HardwareDrive
from play_rigs.hardware.latch import Latch
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import load_real_rig
from play_rigs.robot import load_robot

ARM = {
    "trajectory_action": names.TRAJECTORY_ACTION,
    "gripper_action": "robotiq/gripper_cmd",
    "joint_state_topics": "/joint_states",
    "wrench_topic": "none",
    "joint_names": None,
    "gripper_joint": None,
    "stale_s": 5,
    "max_clock_offset_s": 5,
    "answer_timeout_s": 30,
    "grip_timeout_s": 60,
    "connect_timeout_s": 60,
}


def rig_with(folder, **arm):
    cameras = {"top": {"driver": "ros", "color_topic": "/top/image"}}
    content = {"kind": "ros2_control", "robot": "ur5.yaml", "arm": ARM | arm, "cameras": cameras}
    (folder / "rig.yaml").write_text(yaml.safe_dump(content))
    return load_real_rig(folder / "rig.yaml")


def kinematics_of(folder, **changes):
    return UrdfKinematics(load_robot(write_robot(folder, **changes)))


def points_m(kinematics, link, width_m):
    """A link's shape in the frame between the fingertips."""
    (part,) = (part for part in kinematics.parts if part.name == link)
    poses = kinematics.link_poses(kinematics.home_rad, width_m)
    return transform(invert(poses[kinematics.tcp_link]) @ poses[part.link], part.shape.vertices_m)


def test_turning_fingers_follow_their_mimics_and_every_mesh_keeps_its_own_size(tmp_path):
    kinematics = kinematics_of(tmp_path)
    for width_m in (0, 0.02, 0.055, OPENING_M):
        left_m, right_m = (points_m(kinematics, f"{side}_pad", width_m) for side in ("left", "right"))
        assert (left_m[:, 1].min(), right_m[:, 1].max()) == pytest.approx(
            (width_m / 2, -width_m / 2), abs=5e-4
        )
        assert np.ptp(left_m, axis=0) == pytest.approx([0.02, 0.008, 0.04], abs=1e-5)
        assert kinematics.first_self_contact(kinematics.home_rad, width_m, 0.005) is None
    assert np.ptp(points_m(kinematics, "palm", 0), axis=0) == pytest.approx([0.06, 0.1, 0.07], abs=1e-5)
    fingers = {part.name for part in kinematics.parts if part.role is Role.FINGER}
    assert fingers == {"left_knuckle", "left_pad", "right_knuckle", "right_pad"}
    folded_rad = np.add(kinematics.home_rad, [0, 0, 1.35, 0, 0, 0])
    assert kinematics.first_self_contact(folded_rad, 0, 0.005) is not None


def test_any_fixed_link_can_be_the_base(tmp_path):
    poses = {}
    for base in ("base_link", "world", "base"):
        kinematics = kinematics_of(tmp_path, base_frame=base)
        poses[base] = kinematics.tcp_pose(kinematics.home_rad)
        assert set(kinematics.link_names) - set(kinematics.parent_names) == {base}
    pedestal = make_pose([0.2, 0.1, 0.8], Rotation.from_euler("z", 0.5))
    assert poses["world"] == pytest.approx(pedestal @ poses["base_link"], abs=1e-6)
    half_turn = make_pose([0, 0, 0], Rotation.from_euler("z", np.pi))
    assert poses["base"] == pytest.approx(half_turn @ poses["base_link"], abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"finger_travel": None}, "must name each .* with finger_travel, those that mimic"),
        ({"finger_travel": [[0, 0], [CLOSED_RAD, OPENING_M]]}, "do not open along y of tcp"),
        (
            {"finger_travel": [[0, OPENING_M], [CLOSED_RAD, 0]]},
            "finger_travel: must be .* from closed to open",
        ),
        ({"max_opening_m": 0.14}, "finger_travel must end at max_opening_m"),
        ({"finger_joint_names": ["left_pad_joint"]}, "finger_joint_names: left_pad_joint cannot be used"),
        ({"tcp_frame": "left_pad"}, "tcp_frame: must be fixed to"),
        ({"base_frame": "palm"}, "base_frame: .* choose from base_link, base, world"),
    ],
)
def test_a_fault_in_the_robots_file(tmp_path, changes, cause):
    with pytest.raises(BadInput, match=cause):
        kinematics_of(tmp_path, **changes)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("ur5.urdf", 'xyz="0 0 0.15"', 'xyz="0 0 ${reach}"', "has xacro macros"),
        (
            "ur5.urdf",
            'mimic joint="right_knuckle_joint"',
            'mimic joint="gone"',
            "right_pad_joint mimics gone",
        ),
        ("palm/shape.dae", "<library_geometries", "<", "shape.dae: not a usable solid mesh"),
    ],
)
def test_a_fault_in_the_urdf(tmp_path, file, old, new, cause):
    path = write_robot(tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(BadInput, match=cause):
        UrdfKinematics(load_robot(path))


@pytest.mark.parametrize(
    ("arm", "cause"),
    [
        ({"wrench_topic": None}, "wrench_topic: is empty; .* `none`"),
        ({"gripper_action": "my gripper"}, "gripper_action: .* not a ROS name"),
        ({"joint_names": ["a", "a"]}, "joint_names: names a joint twice"),
        ({"gripper_commands": [0, 0]}, "gripper_commands: are equal"),
    ],
)
def test_a_fault_in_the_rigs_arm_section(tmp_path, arm, cause):
    with pytest.raises(BadInput, match=rf"rig\.yaml: arm\.{cause}"):
        rig_with(tmp_path, **arm)


def test_it_picks_a_thing_up_through_the_gate_and_the_ros_client(tmp_path, capsys):
    robot, rig = load_robot(write_robot(tmp_path)), rig_with(tmp_path)
    kinematics, limits = UrdfKinematics(robot), safety(max_scene_age_s=1e3, hand_penetration_m=0.002)
    home = kinematics.tcp_pose(kinematics.home_rad)
    yaw_rad = np.arctan2(home[1, 0], home[0, 0])
    with (
        claim_own_domain(None, tmp_path) as domain,
        outside_node(domain, "loopback", "driver") as drivers,
        outside_node(domain, "loopback") as node,
    ):
        driver = Driver(drivers, robot, held_rad=0.25)
        with (
            closing(RosArmLink(node, rig.arm, robot, kinematics, limits, 60)) as link,
            closing(
                HardwareDrive(link, latch := Latch("ur5", "a test"), kinematics, limits, rig.supervision)
            ) as drive,
        ):
            assert "contact will not stop the arm" in capsys.readouterr().err
            latch.enable()
            arm = GatedArm(drive, kinematics, limits)
            arm.set_scene(replace(observe((TABLE, FRUIT)), stamp_s=drive.state().stamp_s))
            over, grasp, sunk = (down(above(FRUIT_M, height_m), yaw_rad) for height_m in (0.08, 0, -0.025))
            with pytest.raises(MotionRefused, match="_pad would be"):
                arm.execute(script(over, sunk, start=home))
            state = arm.execute(script(over, grasp, "grasp", over, start=home, speed_m_s=0.5, dwell_s=0.1))
            assert state.base_from_tcp == pytest.approx(over, abs=0.001)
            assert state.gripper_width_m == pytest.approx(width_at_m(0.25), abs=0.0005)
            assert drive.grip(None).gripper_width_m == pytest.approx(OPENING_M, abs=0.0005)
            assert np.array(driver.commands) == pytest.approx(
                np.array([[CLOSED_RAD, 30], [0, 30]]), abs=0.004
            )
            assert (driver.arm.tally()["goals"], driver.arm.tally()["violations"]) == (2, 0)

        for changes, cause in (
            ({"gripper_joint": "finger"}, r"finger is not among .*left_knuckle_joint.*arm\.gripper_joint"),
            ({"wrench_topic": "/absent"}, r"no contact force on /absent; .* `none`"),
        ):
            unspun = Node("unspun", context=node.context, enable_rosout=False)
            feed = JointFeed(unspun, rig_with(tmp_path, **changes).arm, robot)
            until(partial(complains, feed, cause), cause)
            unspun.destroy_node()


def complains(feed, cause):
    with pytest.raises(PlayError) as error:
        feed.latest()
    return re.search(cause, str(error.value))

"""A UR5 with turning, mimicking fingers like a Robotiq's, and a driver for it that is no Franka's."""

import time
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import trimesh
import yaml
from control_msgs.action import GripperCommand
from rclpy.action import ActionServer
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from play_core.sensing import ArmState
from play_nodes.convert import time_to_msg
from play_nodes.stand_in.controllers import ArmController
from play_rigs.robot import resolve

UR5 = "package://example-robot-data/robots/ur_description/urdf/ur5_robot.urdf"
JOINTS = [
    f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]
HOME_RAD = [-0.2, -1.7, 1.7, -np.pi / 2, -np.pi / 2, np.pi - 0.2]
KNUCKLE_M, OPENING_M = 0.06, 0.085
CLOSED_RAD = float(np.arcsin(OPENING_M / 2 / KNUCKLE_M))
PAD_M = (0.02, 0.008, 0.04)


def width_at_m(angle_rad):
    return OPENING_M - 2 * KNUCKLE_M * float(np.sin(angle_rad))


def _joint(name, kind, parent, child, xyz, more=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/><origin xyz="{xyz}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<axis xyz="1 0 0"/>{more}</joint>'


def _link(name, mesh, xyz="0 0 0"):
    shape = f'<origin xyz="{xyz}"/><geometry><mesh filename="{mesh}"/></geometry>'
    return f'<link name="{name}"><collision>{shape}</collision></link>'


def _gripper():
    """Each knuckle turns inward, and its pad turns back to stay parallel. No link has a mass."""
    parts = [
        _link("palm", "palm/shape.dae", "0 0 0.035"),
        '<link name="tcp"/>',
        _joint("palm_joint", "fixed", "tool0", "palm", "0 0 0"),
        _joint("tcp_joint", "fixed", "palm", "tcp", "0 0 0.15"),
    ]
    for side, sign in (("left", 1), ("right", -1)):
        mimic = "" if sign > 0 else '<mimic joint="left_knuckle_joint" multiplier="-1"/>'
        back = f'<mimic joint="{side}_knuckle_joint" multiplier="-1"/>'
        root = f"0 {sign * (OPENING_M + PAD_M[1]) / 2} 0.07"
        parts += [
            _link(f"{side}_knuckle", "knuckle/shape.STL", "0 0 0.03"),
            _link(f"{side}_pad", "pad/shape.ply", "0 0 0.015"),
            _joint(f"{side}_knuckle_joint", "revolute", "palm", f"{side}_knuckle", root, mimic),
            _joint(
                f"{side}_pad_joint", "continuous", f"{side}_knuckle", f"{side}_pad", f"0 0 {KNUCKLE_M}", back
            ),
        ]
    return [ET.fromstring(part) for part in parts]


def write_robot(folder, **changes):
    """The robot's file. It stands on a turned pedestal in `world`, and MuJoCo can read no gripper mesh."""
    for part in ("palm", "knuckle", "pad"):
        (folder / part).mkdir(exist_ok=True)
    in_millimetres = trimesh.exchange.dae.export_collada(trimesh.creation.box((60, 100, 70))).decode()
    unit = '<unit name="millimeter" meter="0.001"/><up_axis>'
    (folder / "palm" / "shape.dae").write_text(in_millimetres.replace("<up_axis>", unit, 1))
    (folder / "knuckle" / "shape.STL").write_text(
        trimesh.creation.box((0.02, 0.008, 0.06)).export(file_type="stl_ascii")
    )
    trimesh.creation.box(PAD_M).export(folder / "pad" / "shape.ply")
    urdf = ET.parse(resolve(UR5, Path()))
    urdf.getroot().extend(_gripper())
    urdf.find("joint[@name='world_joint']/origin").attrib.update(xyz="0.2 0.1 0.8", rpy="0 0 0.5")
    urdf.write(folder / "ur5.urdf")
    robot = {
        "urdf": "ur5.urdf",
        "base_frame": "base_link",
        "tcp_frame": "tcp",
        "joint_names": JOINTS,
        "finger_joint_names": ["left_knuckle_joint"],
        "finger_travel": [[CLOSED_RAD, 0], *([angle, width_at_m(angle)] for angle in (0.55, 0.3, 0))],
        "max_opening_m": OPENING_M,
        "home_rad": HOME_RAD,
        "hand_links": ["palm"],
        "close_links": [["wrist_1_link", "wrist_3_link"]],
        "limits": {
            "lower_rad": [-6.28] * 6,
            "upper_rad": [6.28] * 6,
            "velocity_rad_s": [3.14] * 6,
            "acceleration_rad_s2": [12] * 6,
            "jerk_rad_s3": [3000] * 6,
            "tcp_velocity_m_s": 1,
            "tcp_acceleration_m_s2": 10,
            "tcp_jerk_m_s3": 3000,
            "tcp_velocity_rad_s": 3,
            "tcp_acceleration_rad_s2": 20,
            "tcp_jerk_rad_s3": 6000,
        },
    }
    (path := folder / "ur5.yaml").write_text(yaml.safe_dump(robot | changes))
    return path


class Driver:
    """A perfect arm behind the stand-in's controller.

    Arm and gripper share one best-effort topic, with no velocities or efforts. The gripper is commanded by
    its angle, and reports a grasp as aborted and stalled.
    """

    def __init__(self, node, robot, held_rad):
        self.positions_rad, self.finger_rad, self.commands = np.array(robot.home_rad), 0.0, []
        self._held_rad, self._velocities_rad_s, self._stamp_s = held_rad, np.zeros(6), time.time()
        self.arm = ArmController(node, robot.joint_names, robot.limits, self._sense, time.time)
        self._states = node.create_publisher(JointState, "/joint_states", qos_profile_sensor_data)
        self._gripper = ActionServer(node, GripperCommand, "/robotiq/gripper_cmd", self._grip)
        self._ticks = 0
        node.create_timer(0.005, self._tick)

    def _sense(self):
        state = ArmState(0, self.positions_rad, self._velocities_rad_s, np.zeros(6), 0, np.eye(4), 0)
        return state, self._stamp_s

    def _tick(self):
        now_s, self._ticks = time.time(), self._ticks + 1
        (self.positions_rad,), (self._velocities_rad_s,) = self.arm.targets(np.array([now_s]))
        self._stamp_s, header = now_s, Header(stamp=time_to_msg(now_s))
        if self._ticks % 4 == 0:
            self._states.publish(
                JointState(header=header, name=["left_knuckle_joint"], position=[self.finger_rad])
            )
        self._states.publish(
            JointState(header=header, name=JOINTS[::-1], position=self.positions_rad[::-1].tolist())
        )

    def _grip(self, goal):
        command = goal.request.command
        self.commands.append((command.position, command.max_effort))
        self.finger_rad = min(command.position, self._held_rad)
        is_stalled = self.finger_rad != command.position
        (goal.abort if is_stalled else goal.succeed)()
        return GripperCommand.Result(
            position=self.finger_rad, stalled=is_stalled, reached_goal=not is_stalled
        )

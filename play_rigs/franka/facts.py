"""What `doctor` can learn from a connected Franka."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, angle_between, make_pose, position_of
from play_rigs.robot import Robot

_SAME_M, _SAME_RAD = 0.002, 0.02


@dataclass(frozen=True, eq=False)
class Facts:
    """What the robot and its library say of themselves.

    Attributes:
        server_version: The protocol of the robot, which is the library's since they have connected.
        flange_from_end_effector: F_T_EE, as set in Desk. The robot estimates forces there.
        flange_from_tcp: The fingertips of the robot's file. None if they are not fixed to the last joint.
        mean_tick_s: The loop's own work per tick, in the latest motion that it ended. None before the first.
    """

    library_version: str
    server_version: int
    flange_from_end_effector: Array
    flange_from_tcp: Array | None
    mean_tick_s: float | None

    @property
    def end_effector_fault(self) -> str | None:
        """One line with the fix, if the robot and its file disagree on where the fingertips are."""
        if self.flange_from_tcp is None:
            return "the robot file's tcp_frame is not fixed to its last joint; correct the URDF"
        gap_m = np.linalg.norm(position_of(self.flange_from_end_effector - self.flange_from_tcp))
        gap_rad = float(angle_between(self.flange_from_end_effector, self.flange_from_tcp))
        if gap_m <= _SAME_M and gap_rad <= _SAME_RAD:
            return None
        return (
            f"the end effector set in Desk is {gap_m * 1000:.1f} mm and {np.degrees(gap_rad):.1f}° from the "
            "robot file's fingertips; correct it in Desk, or move tcp_frame in a robot file of your own"
        )


def protocol_of(library_version: str) -> int:
    """From libfranka's compatibility matrix. pylibfranka began in 0.16."""
    return 9 if library_version.startswith(("0.16", "0.17")) else 10


def flange_from_tcp(robot: Robot) -> Array | None:
    """By the URDF's fixed joints. A Franka's flange is 107 mm along its last joint's axis."""
    joints = {
        child.get("link"): joint
        for joint in robot.read_urdf().findall("joint")
        for child in joint.iter("child")
    }
    pose, link = np.eye(4), robot.tcp_frame
    while (joint := joints.pop(link, None)) is not None and joint.get("type") == "fixed":
        origin = next((dict(element.attrib) for element in joint.iter("origin")), {})
        xyz, rpy = (np.array(origin.get(key, "0 0 0").split(), dtype=float) for key in ("xyz", "rpy"))
        pose = make_pose(xyz, Rotation.from_euler("xyz", rpy)) @ pose
        link = next(joint.iter("parent")).attrib["link"]
    if joint is None or joint.get("name") != robot.joint_names[-1]:
        return None
    return np.asarray(make_pose([0, 0, -0.107]) @ pose)

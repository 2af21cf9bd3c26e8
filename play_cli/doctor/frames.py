"""Checks of a lab's TF against the robot's file and the cameras' calibration."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from play_cli.doctor.findings import Finding, failed, not_checked, ok, warning
from play_core.calibration.mounting import fixed_links
from play_core.geometry.poses import Array, angle_between, invert, position_of
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState

_SAME_M, _SAME_RAD = 0.003, np.radians(1.0)
# A maker's calibration of one arm moves its hand this far from the nominal model's.
_SAME_ARM_M = 0.008


class Tree(Protocol):
    def frames(self) -> set[str]: ...

    def conflicts(self) -> dict[str, set[str]]: ...

    def lookup(self, target: str, source: str) -> Array | None: ...


def gap(first: Array, second: Array, within_m: float = _SAME_M) -> str | None:
    """How far apart two poses are, unless they are the same."""
    apart_m, apart_rad = (
        np.linalg.norm(position_of(first) - position_of(second)),
        angle_between(first, second),
    )
    if apart_m <= within_m and apart_rad <= _SAME_RAD:
        return None
    return f"{apart_m * 1000:.0f} mm and {np.degrees(apart_rad):.1f}°"


def frames_of_links(tree: Tree, kinematics: Kinematics) -> dict[int, str]:
    """TF's name for each link that it has. A lab's prefix may differ from the file's, as fr3_ from panda_."""
    frames, names = tree.frames(), kinematics.link_names
    own = "".join(names[0].rpartition("_")[:2])
    own = own if all(name.startswith(own) for name in names) else ""
    endings = [name.removeprefix(own) for name in names]
    prefixes = {
        frame.removesuffix(ending) for frame in frames for ending in endings if frame.endswith(ending)
    }
    return max(
        (
            {link: prefix + ending for link, ending in enumerate(endings) if prefix + ending in frames}
            for prefix in (own, *sorted(prefixes))
        ),
        key=len,
    )


def has_whole_arm(tree: Tree, kinematics: Kinematics) -> bool:
    frames, wrist = frames_of_links(tree, kinematics), _last_moving_link(kinematics)
    return {0, wrist} <= frames.keys() and tree.lookup(frames[0], frames[wrist]) is not None


def check_parents(tree: Tree) -> Iterator[Finding]:
    for frame, parents in tree.conflicts().items():
        yield failed(
            f"it has the parents {' and '.join(sorted(parents))}, and TF allows one; stop one publisher, "
            "and give a camera's pose for the root of its driver's frames, such as camera_link",
            frame,
        )


def check_arm_frames(tree: Tree, kinematics: Kinematics, state: ArmState) -> Finding:
    """Links in order from the base, so that the first to differ is the one to look at."""
    frames = frames_of_links(tree, kinematics)
    poses = kinematics.link_poses(state.positions_rad, state.gripper_width_m)
    base = frames.get(0)
    arm = [link for link in frames if 0 < link <= _last_moving_link(kinematics)]
    if base is None or not arm:
        return not_checked(f"TF does not have {kinematics.link_names[0]} and the links on it", "robot")
    for link in arm:
        if (pose := tree.lookup(base, frames[link])) is None:
            fix = "start robot_state_publisher, and give it every joint's state"
            return failed(f"nothing joins {frames[link]} to {base}; {fix}", "robot")
        if apart := gap(pose, poses[link], _SAME_ARM_M):
            return failed(
                f"{frames[link]} is {apart} from where the robot's file puts it; "
                "correct the rig's `robot`, that file's `urdf`, or the order of arm.joint_names",
                "robot",
            )
    return ok(f"{len(arm)} links are where the robot's file puts them", "robot")


def check_tcp_frame(tree: Tree, kinematics: Kinematics) -> Finding:
    frames, wrist, tcp = frames_of_links(tree, kinematics), _last_moving_link(kinematics), kinematics.tcp_link
    if not {wrist, tcp} <= frames.keys() or (pose := tree.lookup(frames[wrist], frames[tcp])) is None:
        return not_checked(f"TF does not have {kinematics.link_names[tcp]} on {kinematics.link_names[wrist]}")
    poses = kinematics.link_poses(kinematics.home_rad, 0.0)
    if apart := gap(pose, invert(poses[wrist]) @ poses[tcp]):
        return failed(
            f"{frames[tcp]} in TF is {apart} from the fingertips of the robot's file; measure the fingers, "
            "and correct whichever URDF is wrong"
        )
    return ok(f"{frames[tcp]} in TF is where the robot's file has the fingertips")


def check_camera_frames(
    tree: Tree, kinematics: Kinematics, name: str, optical: str, on_hand: bool, mount_from_camera: Array
) -> Finding:
    """Of a camera whose pose is from a file. Play does not use TF for it, but other programs do."""
    frames = frames_of_links(tree, kinematics)
    link = _last_moving_link(kinematics) if on_hand else 0
    if link not in frames or (pose := tree.lookup(frames[link], optical)) is None:
        return not_checked(f"TF does not join {optical} to the robot, which play does not need", name)
    poses = kinematics.link_poses(kinematics.home_rad, 0.0)
    mount_from_link = invert(poses[kinematics.tcp_link]) @ poses[link] if on_hand else np.eye(4)
    if apart := gap(mount_from_link @ pose, mount_from_camera):
        return warning(
            f"TF has {optical} {apart} from its calibration file, which play goes by; "
            "publish the file's pose, or set `pose_from: tf` if TF's is the newer",
            name,
        )
    return ok(f"TF has {optical} where its calibration file does", name)


def _last_moving_link(kinematics: Kinematics) -> int:
    """The link of the last joint, to which hand and fingertips are fixed."""
    return kinematics.link_names.index(next(iter(fixed_links("tcp", kinematics))))

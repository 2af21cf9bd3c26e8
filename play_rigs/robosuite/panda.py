"""robosuite's Panda as the gate must know it: its fingers, its motors' limits, and the table below it."""

import xml.etree.ElementTree as ET
from pathlib import Path

from play_core.motion.settings import Box, SafetySettings
from play_core.resources import cache_dir
from play_rigs.assets.cache import cached_folder, digest_of
from play_rigs.rig_file import load_rig
from play_rigs.robot import Robot, load_robot

# Along z, from robosuite's robot.xml and panda_gripper.xml. Its grip site is our TCP.
_OFFSETS_M = {
    "panda_joint8": 0.1065,
    "panda_hand_tcp_joint": 0.097,
    "panda_finger_joint1": 0.0524,
    "panda_finger_joint2": 0.0524,
}
# Friction holds the fingers a little short of their full travel.
_MAX_OPENING_M = 0.076
# Its rotors are heavy. Beyond these, its motors run out of torque with the arm stretched out.
_ACCELERATION_RAD_S2 = (8.0, 4.5, 10.0, 12.5, 15.0, 7.0, 10.0)
# MuJoCo derives air drag from its hand's outsize inertias: 6.8 N m at 1 rad/s, of the wrist's 12.
_TURN_RAD_S = 1.4


def load_panda() -> Robot:
    robot = load_robot("panda")
    urdf = robot.read_urdf()
    for name, offset_m in _OFFSETS_M.items():
        (origin,) = urdf.findall(f"joint[@name='{name}']/origin")
        origin.set("xyz", f"0 0 {offset_m}")
    content = ET.tostring(urdf)

    def fill(folder: Path) -> None:
        (folder / "panda.urdf").write_bytes(content)

    folder = cached_folder(cache_dir() / "robosuite" / "robots" / digest_of(content), fill)
    limits = robot.limits.model_copy(
        update={"acceleration_rad_s2": _ACCELERATION_RAD_S2, "tcp_velocity_rad_s": _TURN_RAD_S}
    )
    return robot.model_copy(
        update={"urdf": str(folder / "panda.urdf"), "max_opening_m": _MAX_OPENING_M, "limits": limits}
    )


def load_safety(table_height_m: float) -> SafetySettings:
    """The defaults, with their keep-out boxes moved from a table that is level with the base to this one."""
    safety = load_rig("mujoco").safety

    def moved(corner_m: tuple[float, float, float]) -> tuple[float, float, float]:
        return corner_m[0], corner_m[1], corner_m[2] + table_height_m

    boxes = (
        Box(name=box.name, lower_m=moved(box.lower_m), upper_m=moved(box.upper_m)) for box in safety.keep_out
    )
    return safety.model_copy(update={"keep_out": tuple(boxes)})

"""The rig file and the true calibration files that describe a stand-in."""

from pathlib import Path
from typing import Any

import numpy as np
import yaml

from play_core.calibration.files import write_mounting
from play_core.calibration.mounting import BASE, OPTICAL, TCP, Mounting
from play_core.errors import BadInput
from play_core.files import read_text, read_yaml, write_atomically
from play_nodes.stand_in import names
from play_nodes.stand_in.pictures import lens_of
from play_rigs.scene import Scene

ROBOT = "panda"
_RIG_FILE = "rig.yaml"
_HEADING = (
    "# The rig of `robot-play stand-in`. Edit it as you would your own: the stand-in leaves it as it is.\n"
)
# A simulator that shares two cores with play is slower to answer than any real driver.
_PATIENT_ARM = {
    "stale_s": 5.0,
    "max_clock_offset_s": 1.0,
    "answer_timeout_s": 10.0,
    "grip_timeout_s": 30.0,
    "connect_timeout_s": 30.0,
}
_PATIENT_CAMERA = {"max_latency_s": 5.0, "timeout_s": 30.0, "start_timeout_s": 60.0}


def earlier_domain(folder: Path) -> int | None:
    """The ROS domain in the folder's rig file, if it has one. Raises BadInput if that is a real rig's."""
    path = folder / _RIG_FILE
    if not path.exists():
        return None
    if _HEADING.split(".", maxsplit=1)[0] not in read_text(path):
        raise BadInput(f"{path}: was not written by the stand-in; choose another folder for --out")
    domain = read_yaml(path).get("ros_domain")
    if not isinstance(domain, int) or not 0 <= domain <= 232:
        raise BadInput(f"{path}: ros_domain: must be a number from 0 to 232; correct it, or delete the file")
    return domain


def write_files(folder: Path, scene: Scene, domain: int, calibrated: bool) -> Path:
    """Write what is missing, so that a user's edits and own calibrations last. Returns the rig's file."""
    cameras: dict[str, Any] = {}
    for name, camera in names.camera_names(scene).items():
        sensor, path = scene.cameras[name], folder / "calibration" / f"{name}.yaml"
        topics = {"color_topic": camera.color_topic, "depth_topic": camera.depth_topic}
        cameras[name] = {"driver": "ros", "mount": sensor.mount, **topics, **_PATIENT_CAMERA}
        if calibrated and not path.exists():
            on_hand, pose = sensor.mount == "tcp", sensor.calibrated(np.eye(4)).base_from_camera
            write_mounting(
                path,
                lens_of(sensor, camera.style),
                Mounting(on_hand, TCP if on_hand else BASE, OPTICAL, pose),
            )
    arm = {
        "trajectory_action": names.TRAJECTORY_ACTION,
        "gripper_action": names.GRIPPER_ACTION,
        "joint_state_topics": [names.JOINT_STATES, names.GRIPPER_STATES],
        "wrench_topic": names.WRENCH,
        "recovery_service": names.RECOVERY,
        "joint_names": list(names.JOINTS),
        "gripper_joint": names.FINGERS[0],
    }
    rig = {
        "format_version": 1,
        "kind": "ros2_control",
        "robot": ROBOT,
        "ros_domain": domain,
        "arm": arm | _PATIENT_ARM,
        "supervision": {"watchdog_s": 5.0},
        "cameras": cameras,
    }
    if not (path := folder / _RIG_FILE).exists():
        write_atomically(path, _HEADING + yaml.safe_dump(rig, sort_keys=False))
    return path

"""A rig file: which robot plays, where, and within what limits."""

import os
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from play_core.errors import BadInput
from play_core.files import Section, merged, read_yaml, validate
from play_core.motion.settings import SafetySettings
from play_core.resources import share_dir
from play_core.store.topics import check_camera_name
from play_core.yaml_habits import respelt
from play_rigs.franka.settings import FrankaSettings
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.hardware.ros_arm_settings import RosArmSettings
from play_rigs.hardware.settings import Supervision


class _AnyRig(Section):
    """The files in `config/rigs` explain each field."""

    format_version: Literal[1] = 1
    robot: str
    network: Literal["loopback", "system"]
    safety: SafetySettings


class SimulatedRigFile(_AnyRig):
    kind: Literal["mujoco", "gazebo"]
    scene: str
    real_time: bool


class _RealRig(_AnyRig):
    ros_domain: int = Field(ge=0, le=232)
    supervision: Supervision
    cameras: dict[str, CameraSettings] = Field(min_length=1)


class FrankaRigFile(_RealRig):
    kind: Literal["franka"]
    arm: FrankaSettings

    @property
    def arm_name(self) -> str:
        """The same in every rig file that commands this arm."""
        return f"Franka at {self.arm.address}"


class RosRigFile(_RealRig):
    kind: Literal["ros2_control"]
    arm: RosArmSettings

    @property
    def arm_name(self) -> str:
        return f"/{self.arm.trajectory_action.strip('/')} in ROS domain {self.ros_domain}"


RealRigFile = FrankaRigFile | RosRigFile
RigFile = Annotated[SimulatedRigFile | RealRigFile, Field(discriminator="kind")]

SIMULATORS = ("mujoco", "gazebo")
_KINDS: Mapping[str, type[SimulatedRigFile | RealRigFile]] = {
    **dict.fromkeys(SIMULATORS, SimulatedRigFile),
    "franka": FrankaRigFile,
    "ros2_control": RosRigFile,
}


def load_rig(name_or_path: str | Path) -> RigFile:
    """A built-in simulator, or a user's file laid over the defaults of its `kind`. Raises BadInput."""
    path = _defaults_of(str(name_or_path))[-1] if str(name_or_path) in SIMULATORS else Path(name_or_path)
    if not path.suffix and not path.exists():
        raise BadInput(f"{path}: unknown rig; give a YAML file or one of: {', '.join(SIMULATORS)}")
    content = respelt(read_yaml(path), ["kind"])
    kind = content.get("kind")
    if not isinstance(kind, str) or kind not in _KINDS:
        raise BadInput(f"{path}: kind: must be one of: {', '.join(_KINDS)}")
    content = reduce(merged, [*map(read_yaml, _defaults_of(kind)), content])
    if kind not in SIMULATORS and content["ros_domain"] is None:
        content["ros_domain"] = os.environ.get("ROS_DOMAIN_ID", "").strip() or 0
    return _placed(validate(_KINDS[kind], content, path), path)


def load_real_rig(path: str | Path) -> RealRigFile:
    if isinstance(rig := load_rig(path), SimulatedRigFile):
        raise BadInput(
            f"{path}: is a simulator; give a real rig's file, or the one that `stand-in` writes "
            "(docs/your_robot.md)"
        )
    return rig


def _defaults_of(kind: str) -> list[Path]:
    config = share_dir() / "config"
    hardware = [] if kind in SIMULATORS else [config / "hardware.yaml"]
    return [config / "safety.yaml", *hardware, config / "rigs" / f"{kind}.yaml"]


def _placed(rig: RigFile, path: Path) -> RigFile:
    """With whole paths for those given from the file's folder."""
    folder = path.parent.absolute()
    names = {"robot": rig.robot} | ({"scene": rig.scene} if isinstance(rig, SimulatedRigFile) else {})
    changes: dict[str, Any] = {
        field: str(folder / Path(name).expanduser()) for field, name in names.items() if Path(name).suffix
    }
    if not isinstance(rig, SimulatedRigFile):
        for name in rig.cameras:
            check_camera_name(name, path)
        changes["cameras"] = {name: camera.placed(name, folder) for name, camera in rig.cameras.items()}
    return rig.model_copy(update=changes)

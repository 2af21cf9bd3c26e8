"""An arm with a parallel gripper, described by a YAML file and the URDF that it names."""

import os
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

from pydantic import Field, PositiveFloat, model_validator

from play_core.errors import BadInput
from play_core.files import Section, load_yaml, read_text
from play_core.motion.limits import Limits
from play_rigs.config import config_file

_PACKAGE = "package://"


class Robot(Section):
    """What a URDF leaves out. `config/robots/panda.yaml` is the example.

    Attributes:
        urdf: A `package://` address, or a path from the YAML file's folder.
        tcp_frame: The link between the fingertips, z along the fingers, opening along y.
        finger_joint_names: Sliding joints that share the opening equally.
        hand_links: Links, besides the fingers, that may come near a surface.
        close_links: Pairs of links that the self-collision check leaves out.
    """

    urdf: str
    base_frame: str
    tcp_frame: str
    joint_names: tuple[str, ...] = Field(min_length=1)
    finger_joint_names: tuple[str, ...] = Field(min_length=1)
    max_opening_m: PositiveFloat
    home_rad: tuple[float, ...]
    hand_links: tuple[str, ...]
    close_links: tuple[tuple[str, str], ...]
    limits: Limits

    @model_validator(mode="after")
    def _check_joints(self) -> "Robot":
        limits = self.limits
        if not len(self.joint_names) == len(self.home_rad) == len(limits.lower_rad):
            raise ValueError(
                f"home_rad and limits need a value for each of the {len(self.joint_names)} joints"
            )
        for joint, name in enumerate(self.joint_names):
            if not limits.lower_rad[joint] < self.home_rad[joint] < limits.upper_rad[joint]:
                raise ValueError(f"home_rad puts {name} outside its limits")
        return self

    def urdf_path(self) -> Path:
        return resolve(self.urdf, Path.cwd())

    def read_urdf(self) -> ET.Element:
        """The URDF, with the path of an existing file in each `<mesh filename=...>`."""
        path = self.urdf_path()
        try:
            urdf = ET.fromstring(read_text(path))
        except ET.ParseError as error:
            raise BadInput(f"{path}: not valid XML: {error}") from None
        for mesh in urdf.iter("mesh"):
            mesh.set("filename", str(resolve(mesh.get("filename", ""), path.parent)))
        return urdf


def load_robot(name_or_path: str | Path) -> Robot:
    """The robot in a YAML file, or in `config/robots/NAME.yaml`."""
    path = config_file("robot", name_or_path)
    robot = load_yaml(Robot, path)
    try:
        robot = robot.model_copy(update={"urdf": str(resolve(robot.urdf, path.parent))})
        urdf = robot.read_urdf()
    except BadInput as error:
        raise BadInput(f"{path}: urdf: {error}") from None
    _check_names(robot, urdf, path)
    return robot


def _check_names(robot: Robot, urdf: ET.Element, path: Path) -> None:
    links = [link.get("name", "") for link in urdf.findall("link")]
    children = [child.get("link") for child in urdf.findall("joint/child")]
    moving = [joint.get("name", "") for joint in urdf.findall("joint") if joint.get("type") != "fixed"]
    for field, names, choices in (
        ("base_frame", [robot.base_frame], [link for link in links if link not in children]),
        ("tcp_frame", [robot.tcp_frame], links),
        ("hand_links", robot.hand_links, links),
        ("close_links", sum(robot.close_links, ()), links),
        ("joint_names", robot.joint_names, moving),
        ("finger_joint_names", robot.finger_joint_names, moving),
    ):
        for name in names:
            if name not in choices:
                raise BadInput(f"{path}: {field}: {name} cannot be used; choose from {', '.join(choices)}")
    if sorted(robot.joint_names + robot.finger_joint_names) != sorted(moving):
        raise BadInput(
            f"{path}: joint_names: with finger_joint_names, must name each of these once: {', '.join(moving)}"
        )


def resolve(address: str, folder: Path) -> Path:
    """The existing file at a path from `folder`, or at a `package://` address in ROS or a cmeel wheel."""
    if address.startswith(_PACKAGE):
        prefixes = [
            Path(entry) for entry in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if entry
        ]
        prefixes += [Path(entry) / "cmeel.prefix" for entry in sys.path]
        candidates = [prefix / "share" / address.removeprefix(_PACKAGE) for prefix in prefixes]
    else:
        candidates = [folder / address.removeprefix("file://")]
    for candidate in candidates:
        if candidate.is_file():
            return candidate.absolute()
    raise BadInput(f"{address}: no such file; correct it, or install the package that holds it")

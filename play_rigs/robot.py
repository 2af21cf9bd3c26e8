"""An arm with a parallel gripper, described by a YAML file and the URDF that it names."""

import os
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

from pydantic import Field, PositiveFloat, model_validator

from play_core.errors import BadInput
from play_core.files import Section, load_yaml, read_text
from play_core.fingers import Pairs, Travel
from play_core.motion.limits import Limits
from play_rigs.config import config_file
from play_rigs.urdf import Mimic, carriers, make_root, moving_joints

_PACKAGE = "package://"


class Robot(Section):
    """What a URDF leaves out. `config/robots/panda.yaml` is the example.

    Attributes:
        urdf: A `package://` address, or a path from the YAML file's folder.
        base_frame: Any link that no joint moves. Poses are given in it, and its z is up.
        tcp_frame: The link between the fingertips, z along the fingers, opening along y.
        finger_joint_names: Sliding joints that share the opening equally, unless `finger_travel` is given.
        finger_travel: The opening at some positions of those joints. Joints that mimic them need no naming.
        hand_links: Links, besides the fingers, that may come near a surface.
        close_links: Pairs of links that the self-collision check leaves out.
    """

    urdf: str
    base_frame: str
    tcp_frame: str
    joint_names: tuple[str, ...] = Field(min_length=1)
    finger_joint_names: tuple[str, ...] = Field(min_length=1)
    finger_travel: Travel | None = None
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
        if self.travel[-1][1] != self.max_opening_m:
            raise ValueError("finger_travel must end at max_opening_m")
        return self

    @property
    def travel(self) -> Pairs:
        """Of the first finger joint."""
        slide_m = self.max_opening_m / len(self.finger_joint_names)
        return self.finger_travel or ((0.0, 0.0), (slide_m, self.max_opening_m))

    def urdf_path(self) -> Path:
        return resolve(self.urdf, Path.cwd())

    def read_urdf(self) -> ET.Element:
        """The URDF, with the base as its root and an existing file's path in each `<mesh filename=...>`."""
        urdf = parse_urdf(path := self.urdf_path())
        try:
            make_root(urdf, self.base_frame)
        except ValueError as error:
            raise BadInput(f"{path}: {error}") from None
        find_meshes(urdf, path.parent)
        return urdf


def parse_urdf(path: Path) -> ET.Element:
    """Raises BadInput."""
    try:
        urdf = ET.fromstring(read_text(path))
    except ET.ParseError as error:
        raise BadInput(f"{path}: not valid XML: {error}") from None
    if any("xacro" in element.tag or "${" in str(element.attrib) for element in urdf.iter()):
        raise BadInput(f"{path}: has xacro macros; give what `xacro FILE > robot.urdf` writes")
    return urdf


def find_meshes(urdf: ET.Element, folder: Path) -> None:
    """Puts an existing file's path in place of each one's address. Raises BadInput."""
    for mesh in urdf.iter("mesh"):
        mesh.set("filename", str(resolve(mesh.get("filename", ""), folder)))


def load_robot(name_or_path: str | Path) -> Robot:
    """The robot in a YAML file, or in `config/robots/NAME.yaml`."""
    path = config_file("robot", name_or_path)
    robot = load_yaml(Robot, path)
    try:
        robot = robot.model_copy(update={"urdf": str(resolve(robot.urdf, path.parent))})
        urdf = robot.read_urdf()
        carried_by, moving = carriers(urdf), moving_joints(urdf)
    except (BadInput, ValueError) as error:
        raise BadInput(f"{path}: urdf: {error}") from None
    _check_names(robot, carried_by, moving, path)
    _check_fingers(robot, urdf, moving, path)
    return robot


def _check_names(
    robot: Robot, carried_by: dict[str, str | None], moving: dict[str, Mimic], path: Path
) -> None:
    links = list(carried_by)
    driven = [name for name, mimic in moving.items() if mimic.leader == name]
    for field, names, choices in (
        ("base_frame", [robot.base_frame], [link for link in links if carried_by[link] is None]),
        ("tcp_frame", [robot.tcp_frame], links),
        ("hand_links", robot.hand_links, links),
        ("close_links", sum(robot.close_links, ()), links),
        ("joint_names", robot.joint_names, driven),
        ("finger_joint_names", robot.finger_joint_names[:1], driven),
        ("finger_joint_names", robot.finger_joint_names, list(moving)),
    ):
        for name in names:
            if name not in choices:
                raise BadInput(f"{path}: {field}: {name} cannot be used; choose from {', '.join(choices)}")
    if carried_by[robot.tcp_frame] != robot.joint_names[-1]:
        raise BadInput(
            f"{path}: tcp_frame: must be fixed to what the last of joint_names moves; "
            "list the joints from the base out, and give a link between the fingertips"
        )


def _check_fingers(robot: Robot, urdf: ET.Element, moving: dict[str, Mimic], path: Path) -> None:
    named, fingers = robot.joint_names + robot.finger_joint_names, robot.finger_joint_names
    needed = [
        name
        for name, mimic in moving.items()
        if name in named or not (robot.finger_travel and mimic.leader in fingers)
    ]
    if sorted(named) != sorted(needed):
        raise BadInput(
            f"{path}: joint_names: with finger_joint_names, must name each of these once: {', '.join(needed)}"
            + (
                ""
                if robot.finger_travel
                else "; with finger_travel, those that mimic a finger can be left out"
            )
        )
    for joint in urdf.findall("joint"):
        name, kind = joint.get("name", ""), joint.get("type")
        if name in fingers and kind != "prismatic" and not robot.finger_travel:
            raise BadInput(
                f"{path}: finger_travel: is needed, since {name} turns; "
                "add [angle, opening in metres] pairs from closed to open"
            )
        if name in robot.joint_names and kind not in ("revolute", "continuous"):
            raise BadInput(
                f"{path}: joint_names: {name} is {kind}; fix it in the URDF, as arm joints must turn"
            )
        if name in moving and name not in robot.joint_names and moving[name].leader not in fingers:
            raise BadInput(
                f"{path}: urdf: {name} mimics a joint of the arm, which only fingers' joints may do"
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

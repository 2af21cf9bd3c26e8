"""An arm with a parallel gripper, described by a YAML file and the URDF that it names."""

import os
import sys
from pathlib import Path

from pydantic import Field, PositiveFloat, model_validator

from play_core.errors import BadInput
from play_core.files import Section, load_yaml
from play_core.motion.limits import Limits
from play_core.resources import share_dir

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

    def mesh_path(self, filename: str) -> Path:
        """The file that a `<mesh filename=...>` in the URDF means."""
        return resolve(filename, self.urdf_path().parent)


def load_robot(name_or_path: str | Path) -> Robot:
    """The robot in a YAML file, or in `config/robots/NAME.yaml`."""
    path = Path(name_or_path)
    if not path.suffix:
        known = {file.stem: file for file in sorted((share_dir() / "config" / "robots").glob("*.yaml"))}
        if str(path) not in known:
            raise BadInput(f"{path}: unknown robot; give a YAML file or one of: {', '.join(known)}")
        path = known[str(path)]
    robot = load_yaml(Robot, path)
    try:
        return robot.model_copy(update={"urdf": str(resolve(robot.urdf, path.parent))})
    except BadInput as error:
        raise BadInput(f"{path}: urdf: {error}") from None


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

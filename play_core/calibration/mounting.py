"""Where a camera is on the robot, and how the frame that a file names relates to the robot's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import model_validator
from scipy.spatial.transform import Rotation

from play_core.errors import BadInput
from play_core.files import Section
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, invert, make_pose, position_of, rotation_of
from play_core.motion.kinematics import Kinematics

# Frames that our files name by their role. No link has such a name.
BASE, TCP, FLANGE = "the base", "the fingertips", "the flange"
UNSTATED = "an unstated frame of the hand"
OPTICAL = "the optical frame"

LINK_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])
"""The turn from a camera's body frame, which has x forward and z up."""

# No tabletop camera stands this far from the robot: such a translation is in millimetres.
FARTHEST_CAMERA_M = 20.0
_FLANGES = ("link8", "tool0", "flange")


@dataclass(frozen=True, eq=False)
class Mounting:
    """A camera's pose as its file gives it.

    Attributes:
        parent_frame: A link's name, or one of BASE, TCP, FLANGE and UNSTATED.
        child_frame: OPTICAL, or a TF frame of the camera, which need not be its optical one.
        lens: Intrinsics that were refined with the pose. The pose is true only together with them.
        source: The file, for messages.
    """

    on_hand: bool
    parent_frame: str
    child_frame: str
    parent_from_child: Array
    lens: Lens | None = None
    source: str = "the calibration"


class _Vector(Section):
    x: float
    y: float
    z: float

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return content
        if "w" in cls.model_fields:
            raise ValueError(
                "a list does not say whether w comes first or last; write {x: 0, y: 0, z: 0, w: 1}"
            )
        return dict(zip("xyz", content, strict=True)) if len(content) == 3 else content


class _Quaternion(_Vector):
    w: float


class PoseFields(Section):
    """A pose as a ROS Transform in YAML."""

    translation: _Vector
    rotation: _Quaternion

    @model_validator(mode="after")
    def _check(self) -> "PoseFields":
        if abs(np.linalg.norm(list(self.rotation.model_dump().values())) - 1) > 0.02:
            raise ValueError("rotation is not a unit quaternion; give its x, y, z and w")
        if np.linalg.norm(list(self.translation.model_dump().values())) > FARTHEST_CAMERA_M:
            raise ValueError("translation is too far from the robot; give it in metres")
        return self

    def pose(self) -> Array:
        translation, rotation = (list(part.values()) for part in self.model_dump().values())
        return make_pose(translation, Rotation.from_quat(rotation))


def pose_fields(pose: Array) -> dict[str, Any]:
    return {
        "translation": dict(zip("xyz", position_of(pose).tolist(), strict=True)),
        "rotation": dict(zip("xyzw", rotation_of(pose).as_quat().tolist(), strict=True)),
    }


def mount_from_child(mounting: Mounting, mount: str, kinematics: Kinematics) -> Array:
    """The child's pose in the frame of `mount`, which is "base" or "tcp". Raises BadInput."""
    if mounting.on_hand != (mount == "tcp"):
        kind, other = ("on the hand", "tcp") if mounting.on_hand else ("fixed", "base")
        raise BadInput(
            f"{mounting.source}: is of a camera that is {kind}, but the rig says `mount: {mount}`; "
            f"write `mount: {other}`, or calibrate this camera"
        )
    if mounting.parent_frame == UNSTATED:
        raise BadInput(
            f"{mounting.source}: does not say whether its pose is from the flange or the fingertips; "
            "calibrate again with --poses-of flange or --poses-of tcp"
        )
    links = fixed_links(mount, kinematics)
    if (mount_from_parent := _named(mounting.parent_frame, links, mount)) is None:
        raise BadInput(
            f"{mounting.source}: its pose is in {mounting.parent_frame}, which is no link fixed to the "
            f"robot's {'hand' if mounting.on_hand else 'base'}; if it is one of these, write that name: "
            f"{', '.join(links)}"
        )
    return np.asarray(mount_from_parent @ mounting.parent_from_child)


def mount_from_link(name: str, mount: str, kinematics: Kinematics, source: str = "TF") -> Array:
    """The pose of a link that is fixed to `mount`, by any name that a file may give it. Raises BadInput."""
    at_link = Mounting(mount == "tcp", name, OPTICAL, np.eye(4), source=source)
    return mount_from_child(at_link, mount, kinematics)


def fixed_links(mount: str, kinematics: Kinematics) -> dict[str, Array]:
    """`mount_from_link` of each link that neither the joints nor the fingers move against the mount."""
    poses = np.stack(
        [
            kinematics.link_poses(kinematics.home_rad, 0.0),
            kinematics.link_poses(kinematics.home_rad + 0.1, kinematics.max_opening_m),
        ]
    )
    if mount == "tcp":
        poses = invert(poses[:, kinematics.tcp_link])[:, None] @ poses
    return {
        name: before
        for name, before, after in zip(kinematics.link_names, *poses, strict=True)
        if np.allclose(before, after, atol=1e-6)
    }


def _named(frame: str, links: dict[str, Array], mount: str) -> Array | None:
    """The link of that name or, as prefixes differ between setups, with the longest same ending."""
    frame = frame.strip("/")
    if frame == (TCP if mount == "tcp" else BASE):
        return np.eye(4)
    words = frame.replace("/", "_").split("_")
    endings = _FLANGES if frame == FLANGE else ["_".join(words[start:]) for start in range(len(words))]
    # `camera_link` and `base_link` end alike, and `link_8` and `joint_8`, and are not the same.
    for ending in (e for e in endings if e not in ("link", "frame") and not e.isdigit()):
        if ending in links:
            return links[ending]
        alike = [pose for name, pose in links.items() if name.endswith((f"_{ending}", f"/{ending}"))]
        if len(alike) == 1:
            return alike[0]
    if mount == "base" and frame in ("base", "base_link"):
        return np.eye(4)
    return (
        _named(FLANGE, links, mount) if mount == "tcp" and frame != FLANGE and words[-1] == "flange" else None
    )

"""The tree of a URDF's joints."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, invert, make_pose, position_of, rotation_of


@dataclass(frozen=True)
class Mimic:
    """A joint's position is `multiplier` times that of `leader`, which mimics none, plus `offset`."""

    leader: str
    multiplier: float = 1.0
    offset: float = 0.0


def moving_joints(urdf: ET.Element) -> dict[str, Mimic]:
    """Each joint that is not fixed, and what it follows, which may be itself. Raises ValueError."""
    tags = {
        joint.get("name", ""): joint.find("mimic")
        for joint in urdf.findall("joint")
        if joint.get("type") != "fixed"
    }
    joints = {}
    for name in tags:
        mimic, seen = Mimic(name), {name}
        while (tag := tags[mimic.leader]) is not None:
            if (leader := tag.get("joint", "")) not in tags or leader in seen:
                raise ValueError(f"{mimic.leader} mimics {leader}, which does not move by itself")
            seen.add(leader)
            multiplier, offset = float(tag.get("multiplier", 1)), float(tag.get("offset", 0))
            mimic = Mimic(leader, mimic.multiplier * multiplier, mimic.multiplier * offset + mimic.offset)
        joints[name] = mimic
    return joints


def carriers(urdf: ET.Element) -> dict[str, str | None]:
    """For each link, the nearest joint that moves it. None for those that are fixed to the root."""
    return {
        name: next((joint.get("name") for joint in _chain(urdf, name) if joint.get("type") != "fixed"), None)
        for name in (link.get("name", "") for link in urdf.findall("link"))
    }


def make_root(urdf: ET.Element, link: str) -> None:
    """Turn the joints round from a link up to the root, if they are all fixed."""
    chain = _chain(urdf, link)
    for joint in chain if all(joint.get("type") == "fixed" for joint in chain) else ():
        for end in (*joint.findall("parent"), *joint.findall("child")):
            end.tag = "child" if end.tag == "parent" else "parent"
        if (origin := joint.find("origin")) is not None:
            pose = invert(_pose_of(origin))
            origin.set("xyz", " ".join(map(str, position_of(pose))))
            origin.set("rpy", " ".join(map(str, _roll_pitch_yaw(rotation_of(pose)))))


def _roll_pitch_yaw(rotation: Rotation) -> tuple[float, float, float]:
    """SciPy's `as_euler` warns at a pitch of a right angle, which is how arms hang on walls."""
    matrix = rotation.as_matrix()
    yaw_rad = float(np.arctan2(matrix[1, 0], matrix[0, 0]))
    rest = Rotation.from_euler("z", -yaw_rad).as_matrix() @ matrix
    return float(np.arctan2(-rest[1, 2], rest[1, 1])), float(np.arctan2(-rest[2, 0], rest[0, 0])), yaw_rad


def _chain(urdf: ET.Element, link: str) -> list[ET.Element]:
    """The joints from a link up to the root. Raises ValueError."""
    above = {child.get("link"): joint for joint in urdf.findall("joint") for child in joint.findall("child")}
    chain: list[ET.Element] = []
    while link in above:
        if above[link] in chain or (parent := above[link].find("parent")) is None:
            raise ValueError(f"the joints above {link} do not lead to a root")
        chain.append(above[link])
        link = parent.get("link", "")
    return chain


def visual_meshes(urdf: ET.Element) -> Iterator[tuple[str, Array, Path]]:
    """For each: its link's name, its pose on that link, and its file."""
    for link in urdf.findall("link"):
        for visual in link.findall("visual"):
            for mesh in visual.iter("mesh"):
                yield link.attrib["name"], _pose_of(visual.find("origin")), Path(mesh.attrib["filename"])


def _pose_of(origin: ET.Element | None) -> Array:
    given = {} if origin is None else origin.attrib
    xyz, rpy = (np.array(given.get(key, "0 0 0").split(), dtype=float) for key in ("xyz", "rpy"))
    return make_pose(xyz, Rotation.from_euler("xyz", rpy))


def for_mujoco(urdf: ET.Element, **options: str) -> str:
    """Its text, with those compiler options and a body for every link. It loses its looks and its mimicry."""
    for parent, tag in (("link", "visual"), ("joint", "mimic")):
        for element in urdf.findall(parent):
            for child in element.findall(tag):
                element.remove(child)
    ET.SubElement(ET.SubElement(urdf, "mujoco"), "compiler", {"fusestatic": "false", **options})
    return ET.tostring(urdf, encoding="unicode")

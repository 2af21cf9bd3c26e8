"""A robot's links and collision shapes as a MuJoCo model, from a URDF that was not written for MuJoCo."""

import struct
import xml.etree.ElementTree as ET
from itertools import product
from pathlib import Path

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from play_core.errors import BadInput
from play_core.files import read_bytes
from play_core.geometry.poses import Array
from play_core.motion.kinematics import MAX_SELF_CLEARANCE_M
from play_rigs.robot import Robot
from play_rigs.urdf import carriers, for_mujoco, moving_joints

# MuJoCo takes a link named `world` for its own world, and gives it no body.
_WORLD, _WORLD_BODY = "world", "the world link"
_STL_HEADER, _STL_FACE = 84, 50
_MAX_STL_FACES = 200_000


def link_name(body: str) -> str:
    return _WORLD if body == _WORLD_BODY else body


def _body_name(link: str) -> str:
    return _WORLD_BODY if link == _WORLD else link


def load_model(robot: Robot) -> mujoco.MjModel:
    """With a body for every link, and no contacts between links that are close by construction."""
    urdf = robot.read_urdf()
    carried_by = {_body_name(link): joint for link, joint in carriers(urdf).items()}
    gripper = {*moving_joints(urdf)} - {*robot.joint_names}
    _strip(urdf)
    assets = {}
    for number, mesh in enumerate(urdf.iter("mesh")):
        # MuJoCo would take meshes whose files have the same stem for one.
        assets[name := f"mesh{number}.stl"] = _as_stl(Path(mesh.attrib["filename"]))
        mesh.set("filename", name)
    text = for_mujoco(urdf, boundmass="0.001", boundinertia="1e-6", inertiafromgeom="false")

    def carried(*joints: str | None) -> list[str]:
        return [body for body, joint in carried_by.items() if joint in joints]

    # MuJoCo leaves out links that share a joint, except where one of them is fixed to the world.
    pairs = [
        *(map(_body_name, pair) for pair in robot.close_links),
        *product(carried(None), carried(robot.joint_names[0])),
        *product(carried(*gripper), carried(*gripper, carried_by[robot.tcp_frame])),
    ]
    try:
        spec = mujoco.MjSpec.from_string(text, assets=assets)
        spec.memory = 1 << 20
        for joint in spec.joints:
            joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
        for geom in spec.geoms:
            geom.margin = MAX_SELF_CLEARANCE_M
        for first, second in sorted({tuple(sorted(pair)) for pair in pairs}):
            if first != second:
                spec.add_exclude(bodyname1=first, bodyname2=second)
        return spec.compile()
    except ValueError as error:
        raise BadInput(f"{robot.urdf}: not a usable URDF: {str(error).splitlines()[0]}") from None


def _strip(urdf: ET.Element) -> None:
    """Leave only what kinematics needs, since MuJoCo refuses masses and limits that ROS lets pass."""
    kept = {"link": ("collision",), "joint": ("parent", "child", "origin", "axis")}
    for element in list(urdf):
        if element.tag not in kept:
            urdf.remove(element)
        for part in list(element):
            if part.tag not in kept.get(element.tag, ()):
                element.remove(part)
    for link in urdf.findall("link"):
        link.set("name", _body_name(link.get("name", "")))
        for collision in link:
            collision.attrib.pop("name", None)
    for end in (*urdf.findall("joint/parent"), *urdf.findall("joint/child")):
        end.set("link", _body_name(end.get("link", "")))


def _as_stl(path: Path) -> bytes:
    """A binary STL as it is, and any other mesh as its hull, which is all that is ever used of it."""
    data = read_bytes(path)
    faces = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    if 0 < faces <= _MAX_STL_FACES and len(data) == _STL_HEADER + _STL_FACE * faces:
        return data
    try:
        points_m = _points_m(path)
        hull = ConvexHull(points_m)
    except Exception as error:  # Each format's reader has its own ways to fail.
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise BadInput(f"{path}: not a usable solid mesh ({cause}); save it as STL, OBJ or COLLADA") from None
    corners_m, normals = points_m[hull.simplices], hull.equations[:, :3]
    turns = np.cross(corners_m[:, 1] - corners_m[:, 0], corners_m[:, 2] - corners_m[:, 0])
    is_inward = (turns * normals).sum(axis=1) < 0
    corners_m[is_inward] = corners_m[is_inward, ::-1]
    rows = np.hstack([normals, corners_m.reshape(-1, 9)])
    return struct.pack("<80xI", len(rows)) + b"".join(struct.pack("<12f2x", *row) for row in rows)


def _points_m(path: Path) -> Array:
    if path.suffix.lower() == ".dae":
        import collada

        # As ROS reads it: in the file's own unit, whichever axis it says is up.
        document = collada.Collada(
            str(path), ignore=[collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]
        )
        parts = (part for shape in document.scene.objects("geometry") for part in shape.primitives())
        points = np.vstack([part.vertex for part in parts if part.vertex is not None])
        return np.asarray(points * (document.assetInfo.unitmeter or 1.0), dtype=float)
    import trimesh

    return np.array(trimesh.load_mesh(path).vertices)

"""The pieces of SDFormat that a world is written in."""

import re
import shutil
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from numpy.typing import ArrayLike

from play_core.geometry.poses import Array, position_of, rotation_of
from play_core.resources import cache_dir
from play_rigs.assets.cache import cached_folder, digest_of
from play_rigs.assets.pieces import Box, Hull
from play_rigs.assets.visuals import Visual

GAMMA = 2.2
"""Gazebo lights in linear values, and a scene file's colours are as they appear."""


def add(parent: ET.Element, tag: str, content: Any = None, **attributes: str) -> ET.Element:
    """A mapping becomes child elements, and numbers or arrays become text."""
    element = ET.SubElement(parent, tag, attributes)
    if isinstance(content, Mapping):
        for name, value in content.items():
            add(element, name, value)
    elif isinstance(content, bool):
        element.text = str(content).lower()
    elif isinstance(content, str | Path):
        element.text = str(content)
    elif content is not None:
        element.text = " ".join(map(repr, np.ravel(content).tolist()))
    return element


def add_pose(parent: ET.Element, pose: Array) -> None:
    add(parent, "pose", np.r_[position_of(pose), rotation_of(pose).as_quat()], rotation_format="quat_xyzw")


def add_inertial(link: ET.Element, mass_kg: float, moments_kg_m2: ArrayLike, link_from_axes: Array) -> None:
    moments = dict(zip(("ixx", "iyy", "izz"), np.ravel(moments_kg_m2), strict=True))
    inertial = add(link, "inertial", {"mass": mass_kg, "inertia": moments | {"ixy": 0, "ixz": 0, "iyz": 0}})
    add_pose(inertial, link_from_axes)


def add_collision(link: ET.Element, name: str, piece: Box | Hull, friction: float) -> None:
    """Of two surfaces in contact, Gazebo takes the lower friction."""
    surface = {"friction": {"ode": {"mu": friction, "mu2": friction}}}
    if isinstance(piece, Box):
        geometry = {"box": {"size": piece.size_m}}
        add_pose(
            add(link, "collision", {"geometry": geometry, "surface": surface}, name=name), piece.body_from_box
        )
    else:
        add(
            link,
            "collision",
            {"geometry": {"mesh": {"uri": _hull_file(piece)}}, "surface": surface},
            name=name,
        )


def _hull_file(hull: Hull) -> Path:
    def write(folder: Path) -> None:
        trimesh.convex.convex_hull(hull.points_m).export(folder / "hull.stl")

    return (
        cached_folder(cache_dir() / "assets" / digest_of("hull", hull.points_m.tobytes()), write) / "hull.stl"
    )


def add_visuals(link: ET.Element, visuals: list[Visual], pose: Array | None = None) -> None:
    for visual in visuals:
        content = {"geometry": {"mesh": {"uri": _with_material(visual)}}}
        element = add(link, "visual", content, name=f"visual{len(link)}")
        if pose is not None:
            add_pose(element, pose)


def _with_material(visual: Visual) -> Path:
    """The mesh, with a material file beside it.

    A texture given in the world instead is tested for transparency, which makes Mesa shade hidden surfaces.
    """
    red, green, blue = np.power(visual.colour, GAMMA)
    lines = [f"Kd {red} {green} {blue}", "Ks" + f" {visual.gloss}" * 3, f"Pr {1 - 0.5 * visual.gloss}"]
    key = digest_of(str(visual.mesh.relative_to(cache_dir())), *lines)

    def write(folder: Path) -> None:
        shape = re.sub(r"(?m)^(mtllib|usemtl) .*\n", "", visual.mesh.read_text())
        (folder / "mesh.obj").write_text(f"mtllib mesh.mtl\nusemtl {key}\n{shape}")
        if visual.texture:
            # The renderer takes textures with the same file name for one, whatever their folders.
            lines.append(f"map_Kd {Path(shutil.copyfile(visual.texture, folder / f'{key}.png')).name}")
        (folder / "mesh.mtl").write_text("\n".join([f"newmtl {key}", *lines, ""]))

    return cached_folder(cache_dir() / "assets" / key, write) / "mesh.obj"

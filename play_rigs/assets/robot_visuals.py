"""Where a robot's looks sit on its links."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose
from play_rigs.assets.visuals import Visual, link_visuals
from play_rigs.robot import Robot

FINE_FACES = 1200
"""Triangles to a link in a snapshot."""


def robot_visuals(robot: Robot, faces: int) -> Iterator[tuple[str, Array, list[Visual]]]:
    """For each visual mesh in the URDF: its link's name, its pose on that link, and its thinned parts."""
    for link in robot.read_urdf().findall("link"):
        for visual in link.findall("visual"):
            origin = visual.find("origin")
            given = {} if origin is None else origin.attrib
            xyz, rpy = (np.array(given.get(key, "0 0 0").split(), dtype=float) for key in ("xyz", "rpy"))
            pose = make_pose(xyz, Rotation.from_euler("xyz", rpy))
            for mesh in visual.iter("mesh"):
                yield link.attrib["name"], pose, link_visuals(Path(mesh.attrib["filename"]), faces)

"""Where a robot's looks sit on its links."""

from collections.abc import Iterator

from play_core.geometry.poses import Array
from play_rigs.assets.visuals import Visual, link_visuals
from play_rigs.robot import Robot
from play_rigs.urdf import visual_meshes

FINE_FACES = 1200
"""Triangles to a link in a snapshot."""


def robot_visuals(robot: Robot, faces: int) -> Iterator[tuple[str, Array, list[Visual]]]:
    """For each visual mesh in the URDF: its link's name, its pose on that link, and its thinned parts."""
    for link, pose, path in visual_meshes(robot.read_urdf()):
        yield link, pose, link_visuals(path, faces)

"""The convex pieces that collision shapes are made of, and the few ways in which they are put together."""

from dataclasses import dataclass, field
from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose

WALL_M = 0.005


@dataclass(frozen=True, eq=False)
class Box:
    size_m: Array
    body_from_box: Array


@dataclass(frozen=True, eq=False)
class Hull:
    """The convex hull of (N, 3) points."""

    points_m: Array


@dataclass(frozen=True, eq=False)
class Door:
    """Pieces that swing about the vertical through `hinge_m`, counter-clockwise from where they are given."""

    pieces: tuple[Box | Hull, ...]
    hinge_m: Array


@dataclass(frozen=True, eq=False)
class Solid:
    """A thing's collision shape, and the measures that placing, grasping and scoring it need.

    Attributes:
        radius_m: Of the vertical cylinder around the origin that holds it as it rests.
        centre_m: Of its main body, without crown or handle; also its centre of mass.
        hollow_radius_m: Inside the rim of a container; None for anything else.
        rolling_friction_m: The lever of the torque that resists rolling.
        twisting_friction_m: The lever of the torque that resists twisting, if it has rolling friction.
        sole: A further piece, which is soft.
    """

    pieces: tuple[Box | Hull, ...]
    radius_m: float
    centre_m: Array = field(default_factory=lambda: np.zeros(3))
    hollow_radius_m: float | None = None
    rolling_friction_m: float = 0.0
    twisting_friction_m: float = 0.003
    door: Door | None = None
    sole: Box | None = None


def box(size_m: ArrayLike, centre_m: ArrayLike) -> Box:
    return Box(np.asarray(size_m, dtype=float), make_pose(centre_m))


def revolve(profile_m: ArrayLike, angles_rad: Array) -> Array:
    """Turn (N, 2) radii and heights about z, into (N, angles, 3) points."""
    radius, height = np.asarray(profile_m, dtype=float).T[..., None]
    return np.stack(np.broadcast_arrays(radius * np.cos(angles_rad), radius * np.sin(angles_rad), height), -1)


def prism(profile_m: ArrayLike, sides: int) -> Array:
    """Corners around a profile, with a flat side facing each of x and y."""
    return revolve(profile_m, (np.arange(sides) + 0.5) * 2 * np.pi / sides).reshape(-1, 3)


def staved_vessel(wall_m: Array, sides: int, centre_m: Array) -> list[Box | Hull]:
    """A flat floor and rings of staves, along a wall's mid-line of (radius, height) from the floor up."""
    floor_radius_m, floor_m = wall_m[0]
    floor = [(floor_radius_m, floor_m - WALL_M / 2), (floor_radius_m, floor_m + WALL_M / 2)]
    pieces: list[Box | Hull] = [Hull(prism(floor, sides) + centre_m)]
    for (low, high), angle_rad in product(pairwise(wall_m), np.arange(sides) * 2 * np.pi / sides):
        outward_m, upward_m = high - low
        size_m = np.array([WALL_M, 2 * high[0] * np.tan(np.pi / sides), np.hypot(outward_m, upward_m)])
        position_m = revolve([(low + high) / 2], np.array([angle_rad]))[0, 0] + centre_m
        rotation = Rotation.from_euler("yz", [np.arctan2(outward_m, upward_m), angle_rad])
        pieces.append(Box(size_m, make_pose(position_m, rotation)))
    return pieces


def ring(inner_m: float, outer_m: float, heights_m: tuple[float, float], sides: int) -> list[Hull]:
    """A tube about z with straight walls. The radii are those of its flat sides."""
    profile_m = [(radius_m / np.cos(np.pi / sides), z) for radius_m in (inner_m, outer_m) for z in heights_m]
    edges_rad = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    return [Hull(revolve(profile_m, np.array(ends)).reshape(-1, 3)) for ends in pairwise(edges_rad)]

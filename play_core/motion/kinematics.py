"""What the gate needs to know of a robot's geometry."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from play_core.geometry.poses import Array
from play_core.motion.limits import Limits
from play_core.motion.shapes import Convex

MAX_SELF_CLEARANCE_M = 0.05
"""How far apart links can be and still be reported by `first_self_contact`."""


class Role(Enum):
    """What a part is for, which decides how close it may come to a surface."""

    BASE = auto()
    ARM = auto()
    HAND = auto()
    FINGER = auto()
    LOAD = auto()


@dataclass(frozen=True, eq=False)
class Part:
    """A convex piece of the robot or its load, in the frame of `link`, an index into `link_names`."""

    name: str
    role: Role
    link: int
    shape: Convex


class Kinematics(Protocol):
    """Every method may be called from several threads at once. Positions are (joints,) or (N, joints)."""

    joint_names: tuple[str, ...]
    link_names: tuple[str, ...]
    tcp_link: int
    parts: tuple[Part, ...]
    limits: Limits
    home_rad: Array
    max_opening_m: float
    reach_m: float
    """No part of the robot gets further than this from the base frame's origin."""

    def tcp_pose(self, positions_rad: Array) -> Array:
        """`base_from_tcp`, (..., 4, 4)."""
        ...

    def link_poses(self, positions_rad: Array, gripper_width_m: float) -> Array:
        """`base_from_link` for each of `link_names`, (..., links, 4, 4)."""
        ...

    def solve_path(self, start_rad: Array, base_from_tcp: Array) -> Array:
        """Joint positions that follow closely spaced poses on from `start_rad`.

        The result ends early, with the first row that misses its pose or is outside the joint limits.
        """
        ...

    def first_self_contact(
        self, positions_rad: Array, gripper_width_m: float, clearance_m: float
    ) -> tuple[int, str, str, float] | None:
        """The first row at which two links are closer than the clearance, their names, and their distance."""
        ...

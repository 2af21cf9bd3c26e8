"""One demo, warped in one way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.demos.contacts import Contact, Kind
from play_core.demos.demo import Demo
from play_core.demos.trajectory import Trajectory
from play_core.demos.waypoints import commanded_widths
from play_core.geometry.points import enclosing_circle, principal_yaw_rad
from play_core.geometry.poses import Array, invert, position_of, rotation_of, transform
from play_core.motion.chunk import Chunk
from play_core.perception.anchors import Anchor, confidence_of
from play_core.warping.choices import Choice
from play_core.warping.warp import Knot, WarpedPath, warp

# A demo that ends this near its start has gone back to wait, and its end does not move with any object.
_RETURNED_M = 0.1
# Between two contacts with one object, a path that strays farther than this is a transit.
_AT_WORK_M = 0.35
_SHUT_M = 0.01


@dataclass(frozen=True, eq=False)
class Warped:
    """A plan from `start`. `is_paper` blends as Tether does, and `wind_rad` is as `warp` takes it."""

    demo: Demo
    contacts: tuple[Contact, ...]
    anchors: tuple[Anchor, ...]
    choice: Choice
    start: Array
    is_paper: bool = False
    wind_rad: float = 0.0

    @property
    def displacement_m(self) -> float:
        shown = self.demo.contact_poses(self.contacts)
        return float(np.linalg.norm(position_of(self.choice.targets - shown), axis=1).sum())

    @property
    def confidence(self) -> float:
        return confidence_of(self.anchors)

    @cached_property
    def path(self) -> WarpedPath:
        poses = self.demo.trajectory.base_from_tcp
        knots = [Knot(0, self.start, Rotation.identity())]
        for number, contact in enumerate(self.contacts):
            target, turn = self.choice.targets[number], rotation_of(self.choice.scene_from_demo[number])
            knots.append(Knot(contact.first, target, turn, self._goes_on_with_the_last(number)))
            if contact.last > contact.first:
                knots.append(Knot(contact.last, self._leaving(number), turn, is_rigid=True))
        has_returned = np.linalg.norm(position_of(poses[-1] - poses[0])) < _RETURNED_M
        if has_returned and knots[-1].index < len(poses) - 1 and not self.is_paper:
            knots.append(Knot(len(poses) - 1, poses[-1], Rotation.identity()))
        return warp(self.demo.trajectory, knots, by_projection=self.is_paper, wind_rad=self.wind_rad)

    def trajectory(self) -> Trajectory:
        """The plan in the form of a demo."""
        widths_m = commanded_widths(self.demo.trajectory, self.demo.waypoints)
        widths_m = np.interp(self.path.rows, np.arange(len(widths_m)), widths_m)
        return Trajectory(self.path.times_s, self.path.base_from_tcp, widths_m)

    def chunk(self) -> Chunk:
        rows = self.path.rows
        grasping = self.demo.is_grasping(rows)
        loads_m = [self.load_m(number) for number, one in enumerate(self.contacts) if one.kind is Kind.GRASP]
        if not self.demo.waypoints and np.median(self.demo.trajectory.gripper_width_m) < _SHUT_M:
            # It was shown with the fingers shut throughout, as a tool.
            grasping[:-1], loads_m = True, [np.empty((0, 3))]
        return Chunk(self.path.times_s, self.path.base_from_tcp, grasping, tuple(loads_m))

    def load_m(self, grasp: int) -> Array:
        """What a grasp picks up, where it stands by then."""
        release = self.anchors[grasp].follows
        if release is None or (earlier := self.contacts[release].grasp) is None:
            return self.anchors[grasp].load_m
        carried = self.choice.targets[release] @ invert(self.choice.targets[earlier])
        return transform(carried, self.load_m(earlier))

    def placed(self) -> Array:
        """The x, y and yaw (L, 3) at which each known load is let go."""
        poses, targets = [], self.choice.targets
        for number, contact in enumerate(self.contacts):
            grasp = contact.grasp
            if contact.kind is Kind.RELEASE and grasp is not None and len(load_m := self.load_m(grasp)):
                landed_m = transform(targets[number] @ invert(targets[grasp]), load_m)
                poses.append([*enclosing_circle(landed_m)[0], principal_yaw_rad(landed_m)])
        return np.reshape(poses, (-1, 3))

    def leader_of(self, number: int) -> int:
        """The first contact of those that share this one's motion."""
        follows = self.anchors[number].follows
        return number if follows is None else self.leader_of(follows)

    def _leaving(self, number: int) -> Array:
        contact, poses = self.contacts[number], self.demo.trajectory.base_from_tcp
        motion = self.choice.scene_from_demo[number]
        grip = invert(motion @ poses[contact.first]) @ self.choice.targets[number]
        return np.asarray(motion @ poses[contact.last] @ grip)

    def _goes_on_with_the_last(self, number: int) -> bool:
        """As from a door's handle, taken, to the same handle let go."""
        if number == 0 or self.leader_of(number) != self.leader_of(number - 1):
            return False
        rows = slice(self.contacts[number - 1].last, self.contacts[number].first + 1)
        positions_m = position_of(self.demo.trajectory.base_from_tcp[rows])
        return bool(np.linalg.norm(positions_m - positions_m[0], axis=1).max() < _AT_WORK_M)

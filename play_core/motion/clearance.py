"""Checks that the arm, along a path, stays clear of itself, of keep-out boxes and of the scene."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, invert, transform
from play_core.motion.kinematics import Kinematics, Part, Role
from play_core.motion.scene import Scene
from play_core.motion.settings import SafetySettings

# Less than the core of a fingertip that the penetration tolerance leaves, so no surface slips between checks.
_STEP_M = 0.006


@dataclass(frozen=True, eq=False)
class Nearness:
    """Where along a path the hand or its load is near a surface.

    Attributes:
        times_s: Rising values of the path's parameter.
        near: A flag for each.
        corners_m: The corners of boxes around the hand and the load, in the frame between the fingertips.
    """

    times_s: Array
    near: Array
    corners_m: Array

    def at(self, times_s: Array) -> Array:
        return np.asarray(np.interp(times_s, self.times_s, self.near) > 0)


class Clearance:
    """The checks for one scene, and so for one load and one opening of the fingers."""

    def __init__(
        self, kinematics: Kinematics, safety: SafetySettings, scene: Scene, parts: Sequence[Part]
    ) -> None:
        self._kinematics = kinematics
        self._safety = safety
        self._scene = scene
        self._parts = parts

    def check(self, times_s: Array, positions_rad: Array, chunk_times_s: Array) -> Nearness:
        """Check closely spaced joint positions and the lines between them. Raises MotionRefused."""
        rows = self._rows_a_step_apart(positions_rad)
        times_s, chunk_times_s, *joints_rad = (
            np.interp(rows, np.arange(len(times_s)), column)
            for column in (times_s, chunk_times_s, *positions_rad.T)
        )
        positions_rad = np.stack(joints_rad, axis=1)
        poses = self._kinematics.link_poses(positions_rad, self._scene.gripper_width_m)
        self._check_self(positions_rad, poses, chunk_times_s)

        near = np.zeros(len(rows), dtype=bool)
        for part in self._parts:
            if part.role is not Role.BASE:
                self._check_keep_out(part, poses[:, part.link], chunk_times_s)
                near |= self._check_scene(part, poses[:, part.link], chunk_times_s)
        return Nearness(times_s, near, self._hand_corners_m(poses[0]))

    def _rows_a_step_apart(self, positions_rad: Array) -> Array:
        """Fractional row numbers, first and last included, between which no part moves more than a step."""
        poses = self._kinematics.link_poses(positions_rad, self._scene.gripper_width_m)
        corners_m = np.concatenate(
            [transform(poses[:, p.link], p.shape.corners_m) for p in self._parts], axis=1
        )
        travel_m = np.append(0.0, np.linalg.norm(np.diff(corners_m, axis=0), axis=2).max(axis=1).cumsum())
        marks_m = np.linspace(0, travel_m[-1], int(np.ceil(travel_m[-1] / _STEP_M)) + 1)
        return np.unique([0, *np.interp(marks_m, travel_m, np.arange(len(travel_m))), len(travel_m) - 1])

    def _check_self(self, positions_rad: Array, poses: Array, times_s: Array) -> None:
        clearance_m = self._safety.self_clearance_m
        contact = self._kinematics.first_self_contact(positions_rad, self._scene.gripper_width_m, clearance_m)
        if contact is not None:
            row, first, second, distance_m = contact
            raise MotionRefused(_reason(first, second, distance_m, clearance_m, times_s[row]))

        # The robot's model knows nothing of what is fixed to the hand or held in it. A link that
        # moves with the hand may touch them.
        extras = [part for part in self._parts if part not in self._kinematics.parts]
        links = [part for part in self._parts if part.role in (Role.BASE, Role.ARM)]
        for extra in extras:
            for link in links:
                link_from_extra = invert(poses[:, link.link]) @ poses[:, extra.link]
                if np.ptp(link_from_extra, axis=0).max() < 1e-9:
                    continue
                distances_m = link.shape.distances_m(transform(link_from_extra, extra.shape.vertices_m), 0.0)
                _require(distances_m.min(axis=1), 0.0, extra.name, link.name, times_s)

    def _check_keep_out(self, part: Part, base_from_part: Array, times_s: Array) -> None:
        for box in self._safety.keep_out:
            distances_m = part.shape.box_distances_m(
                base_from_part, np.array(box.lower_m), np.array(box.upper_m)
            )
            _require(distances_m, 0.0, part.name, f"the keep-out box '{box.name}'", times_s)

    def _check_scene(self, part: Part, base_from_part: Array, times_s: Array) -> Array:
        """Where the part is near enough to a surface to have to be slow."""
        safety = self._safety
        if part.role is Role.ARM:
            least_m = within_m = safety.arm_clearance_m
        else:
            least_m = -(safety.load_penetration_m if part.role is Role.LOAD else safety.hand_penetration_m)
            within_m = safety.near_distance_m
        distances_m = part.shape.cloud_distances_m(base_from_part, self._scene.cloud, within_m)
        _require(distances_m, least_m, part.name, "the observed scene", times_s)
        return np.asarray(distances_m < within_m)

    def _hand_corners_m(self, base_from_link: Array) -> Array:
        tcp_from_link = invert(base_from_link[self._kinematics.tcp_link]) @ base_from_link
        hand = [part for part in self._parts if part.role not in (Role.BASE, Role.ARM)]
        return np.vstack([transform(tcp_from_link[part.link], part.shape.corners_m) for part in hand])


def _require(distances_m: Array, least_m: float, part: str, other: str, times_s: Array) -> None:
    for row in np.flatnonzero(~(distances_m >= least_m))[:1]:
        raise MotionRefused(_reason(part, other, distances_m[row], least_m, times_s[row]))


def _reason(part: str, other: str, distance_m: float, least_m: float, time_s: float) -> str:
    where = f"{distance_m * 1000:.1f} mm from" if distance_m >= 0 else f"{-distance_m * 1000:.1f} mm into"
    rule = (
        f"it must keep {least_m * 1000:g} mm away"
        if least_m > 0
        else f"the limit is {abs(least_m) * 1000:g} mm"
    )
    return f"{part} would be {where} {other} at {time_s:.2f} s; {rule}"

"""The safety gate: turns a chunk into steps for a drive, or refuses all of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, angle_between, position_of
from play_core.motion import strokes, timing
from play_core.motion.chunk import Chunk
from play_core.motion.clearance import Clearance, Nearness
from play_core.motion.kinematics import Kinematics
from play_core.motion.path import JointPath, check_positions, solve
from play_core.motion.rates import RateLimits
from play_core.motion.scene import Scene, SceneModel
from play_core.motion.settings import SafetySettings
from play_core.motion.strokes import Stroke

_CLOCK_SKEW_S = 1.0


@dataclass(frozen=True, eq=False)
class Grip:
    """A gripper command, with the base-frame points of what a grasp picks up where they are known."""

    grasping: bool
    load_m: Array | None = None


@dataclass(frozen=True, eq=False)
class Move:
    """Joint targets a period apart, ending at rest. The first is where the arm already is.

    `near` marks the rows in which contact is likely, so that the force must be watched closely.
    """

    positions_rad: Array
    near: Array


Route = Sequence[JointPath | Grip]
Plan = Sequence[Move | Grip]
"""Begins with a move."""


class Gate:
    """Holds no state of the arm or the scene, so any thread may plan with it."""

    def __init__(self, kinematics: Kinematics, safety: SafetySettings) -> None:
        self.kinematics = kinematics
        self.safety = safety
        self.scenes = SceneModel(kinematics, safety)
        self.limits = RateLimits(kinematics, safety, safety.acceleration_share)
        self.braking_limits = RateLimits(kinematics, safety, safety.braking_share)

    def plan(self, chunk: Chunk, start_rad: Array, scene: Scene) -> Plan:
        """Steps from rest at `start_rad`: a move, then a grip and a move for each gripper change."""
        return self.plan_route(self.route(chunk, start_rad, scene.grasping), scene)

    def route(self, chunk: Chunk, start_rad: Array, grasping: bool) -> Route:
        """The chunk in joint space. Most refusals come from here, before the slower checks."""
        strokes.check_form(chunk, grasping)
        self._check_extent(chunk)
        self.check_start(chunk.base_from_tcp[0], start_rad)
        first, *others = strokes.split(chunk, grasping)
        path = self.solve(
            strokes.led_in(first, self.kinematics.tcp_pose(start_rad), self.safety.near_speed_m_s), start_rad
        )
        route: list[JointPath | Grip] = [path]
        loads_m = (load_m if load_m.size else None for load_m in chunk.loads_m)
        for stroke in others:
            grasping = not grasping
            path = self.solve(stroke, path.controls_rad[-1])
            route += [Grip(grasping, next(loads_m, None) if grasping else None), path]
        return route

    def solve(self, stroke: Stroke, start_rad: Array) -> JointPath:
        stroke = strokes.slowed(stroke, *self.limits.bounds[0, -2:])
        self._check_duration(stroke.times_s[-1])
        return solve(strokes.resampled(stroke), start_rad, self.kinematics, self.safety.joint_margin_rad)

    def plan_route(self, route: Route, scene: Scene) -> Plan:
        """Check a route that begins with a path against the scene as each grip leaves it, and time it."""
        nearness = {}
        for step in route:
            if isinstance(step, JointPath):
                times_s = np.linspace(0, step.times_s[-1], 2 * len(step.times_s) - 1)
                positions_rad, chunk_times_s = step(times_s), step.chunk_time_s(times_s)
                check_positions(positions_rad, chunk_times_s, self.kinematics, self.safety.joint_margin_rad)
                nearness[step] = self.clearance(scene).check(times_s, positions_rad, chunk_times_s)
            else:
                scene = self.gripped(scene, step, positions_rad[-1])
        return [self._timed(step, nearness[step]) if isinstance(step, JointPath) else step for step in route]

    def _timed(self, path: JointPath, nearness: Nearness) -> Move:
        return Move(*timing.sample(path, nearness, self.kinematics, self.limits, self.safety.near_speed_m_s))

    def clearance(self, scene: Scene) -> Clearance:
        return Clearance(self.kinematics, self.safety, scene, self.scenes.parts(scene))

    def gripped(self, scene: Scene, grip: Grip, positions_rad: Array) -> Scene:
        base_from_tcp = self.kinematics.tcp_pose(positions_rad)
        if grip.grasping:
            return self.scenes.grasped(scene, base_from_tcp, grip.load_m)
        return self.scenes.released(scene, base_from_tcp)

    def check_age(self, scene: Scene, stamp_s: float) -> None:
        if len(scene.points_m) == 0:
            raise MotionRefused("no scene has been observed in depth, so nothing is known to be clear")
        age_s, limit_s = stamp_s - scene.stamp_s, self.safety.max_scene_age_s
        if not -_CLOCK_SKEW_S <= age_s <= limit_s:
            raise MotionRefused(f"the scene is {age_s:.1f} s old, outside 0 to {limit_s:g}; observe it again")

    def offset_fault(self, measured_rad: Array, target_rad: Array, limit_rad: float) -> str | None:
        """The reason, if a joint is too far from its target."""
        offsets_rad = np.abs(measured_rad - target_rad)
        if (offsets_rad <= limit_rad).all():
            return None
        name = self.kinematics.joint_names[offsets_rad.argmax()]
        return f"{name} is {offsets_rad.max():.3f} rad from its target, over the limit of {limit_rad:g}"

    def check_start(self, first: Array, start_rad: Array) -> None:
        safety, base_from_tcp = self.safety, self.kinematics.tcp_pose(start_rad)
        gap_m, gap_rad = strokes.distance_between(first, base_from_tcp), angle_between(first, base_from_tcp)
        if not (gap_m <= safety.start_tolerance_m and gap_rad <= safety.start_tolerance_rad):
            raise MotionRefused(
                f"the chunk starts {gap_m * 1000:.1f} mm and {gap_rad:.3f} rad from the hand; the limits "
                f"are {safety.start_tolerance_m * 1000:g} mm and {safety.start_tolerance_rad:g} rad"
            )

    def _check_extent(self, chunk: Chunk) -> None:
        """Bound the work that a chunk can cause."""
        self._check_duration(chunk.times_s[-1])
        extents_m = np.abs(position_of(chunk.base_from_tcp)).max(axis=1)
        for knot in np.flatnonzero(extents_m > self.kinematics.reach_m)[:1]:
            raise MotionRefused(
                f"the pose at {chunk.times_s[knot]:.2f} s is out of reach, over {extents_m[knot]:.3g} m away"
            )
        for index, load_m in enumerate(chunk.loads_m):
            if (np.abs(load_m) > 2 * self.kinematics.reach_m).any():
                raise MotionRefused(
                    f"load {index} of the chunk reaches {np.abs(load_m).max():.3g} m from the base"
                )

    def _check_duration(self, duration_s: float) -> None:
        limit_s = self.safety.max_chunk_s
        if not duration_s <= limit_s:
            raise MotionRefused(f"the chunk would take {duration_s:.3g} s or more; the limit is {limit_s:g}")

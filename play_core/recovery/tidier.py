"""Plans a pick and a place for each thing that is out of place."""

from collections.abc import Collection, Iterator
from itertools import chain, zip_longest

import numpy as np

from play_core.demos.task import Tasks, widest_opening_m
from play_core.errors import AnchorNotFound
from play_core.geometry.points import enclosing_circle
from play_core.geometry.poses import Array, angle_between, make_pose, transform
from play_core.motion.chunk import Chunk
from play_core.perception.layout import Layout
from play_core.perception.perceiver import Perceiver
from play_core.perception.placement import place, placement_near
from play_core.perception.settings import PerceptionSettings
from play_core.policy import Option, Proposal
from play_core.recovery.disorder import Load, find_disorder
from play_core.recovery.grasps import find_grasps
from play_core.sensing import Observation
from play_core.warping.choices import HALF_TURN, twist_rad

_DOWN = np.array([0.0, 0.0, -1.0])
_GRASPS_AN_APPROACH = 3
# A hand that leans away from the base reaches farther.
_LEANS_RAD = (0.5, 0.9)
# An underside is only estimated. A short drop harms less than being pressed down.
_DROP_M, _BACK_M = 0.012, 0.07
_LIFTS_M = (0.14, 0.3)
_SPEED_M_S, _CLOSE_SPEED_M_S = 0.25, 0.08
_FLOOR_STEP_M, _FLOOR_REACH_M = 0.008, 0.25


class DepthTidier:
    """Implements `Tidier`."""

    def __init__(self, tasks: Tasks, perceiver: Perceiver, settings: PerceptionSettings) -> None:
        self._perceiver, self._settings = perceiver, settings
        self._opening_m = widest_opening_m(tasks)

    def tidy(self, scene: Observation, start: Array, stuck: Collection[str]) -> Proposal:
        if (seen := self._perceiver.scene(scene)) is None:
            return Proposal()
        disorder = find_disorder(self._perceiver.vocabulary, seen, self._settings, stuck)
        options = [
            Option(one.remedy, chunk, waypoints, 0.0)
            for one in disorder
            for load in one.loads
            for chunk, waypoints in self._carries(load, seen.layout, start)
        ]
        return Proposal(options, {one.thing: one.chore for one in disorder})

    def _carries(self, load: Load, layout: Layout, start: Array) -> Iterator[tuple[Chunk, Array]]:
        is_carried, points_m = layout.load_of(load.region), layout.cloud.points_m
        level_m = transform(load.upright, load.region.points_m)
        centre_m, radius_m = enclosing_circle(level_m)
        height_m = float(level_m[:, 2].max() - load.foot_m)
        placement = placement_near(load.surface, load.aim_m, radius_m, height_m, self._settings.hand_radius_m)
        try:
            turns = place(placement, layout, points_m[~is_carried]).scene_from_demo
        except AnchorNotFound:
            return
        rise_m = load.surface.height_at(load.aim_m) + _DROP_M - load.foot_m
        motions = turns @ make_pose([*(load.aim_m - centre_m), rise_m]) @ load.upright
        obstacles_m = np.vstack([points_m, *_floors_m(layout, centre_m)])
        found = [
            find_grasps(load.body.cloud, approach, self._opening_m, obstacles_m, _GRASPS_AN_APPROACH)
            for approach in _approaches(load)
        ]
        for pinch in chain(*zip_longest(*found)):
            if pinch is not None:
                both = np.stack([pinch, pinch @ HALF_TURN])
                grasp = both[np.abs(twist_rad(both, start)).argmin()]
                releases = motions @ grasp
                release = releases[(angle_between(releases, grasp) + angle_between(releases, start)).argmin()]
                for lift_m in _LIFTS_M:
                    yield (
                        _carry(start, grasp, release, lift_m, points_m[is_carried]),
                        np.stack([grasp, release]),
                    )


def _approaches(load: Load) -> list[Array]:
    own = load.upright[:3, :3].T @ _DOWN
    if own @ _DOWN < 1 - 1e-6:
        return [own, (own + _DOWN) / np.linalg.norm(own + _DOWN), _DOWN] if own @ _DOWN > -0.5 else []
    outward = np.append(load.region.circle[0] / np.linalg.norm(load.region.circle[0]), 0.0)
    return [np.cos(lean_rad) * _DOWN + np.sin(lean_rad) * outward for lean_rad in (0.0, *_LEANS_RAD)]


def _floors_m(layout: Layout, around_m: Array) -> Iterator[Array]:
    """Points on the surfaces near a spot, which the layout's cloud leaves out."""
    steps_m = np.arange(-_FLOOR_REACH_M, _FLOOR_REACH_M, _FLOOR_STEP_M)
    grid_m = around_m + np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 2)
    for surface in layout.surfaces:
        on_m = grid_m[surface.covers(grid_m)]
        yield np.column_stack([on_m, surface.height_at(on_m)])


def _carry(start: Array, grasp: Array, release: Array, lift_m: float, load_m: Array) -> Chunk:
    """In along the fingers, straight up and down with the load, out along the fingers, and back."""
    back, height_m = make_pose([0.0, 0.0, -_BACK_M]), max(grasp[2, 3], release[2, 3]) + lift_m

    def above(pose: Array, rise_m: float | None = None) -> Array:
        return np.asarray(make_pose([0.0, 0.0, height_m - pose[2, 3] if rise_m is None else rise_m]) @ pose)

    stops = [
        (start, False, _SPEED_M_S),
        (above(grasp @ back), False, _SPEED_M_S),
        (grasp @ back, False, _SPEED_M_S),
        (grasp, True, _CLOSE_SPEED_M_S),
        (above(grasp, _BACK_M), True, _CLOSE_SPEED_M_S),
        (above(grasp), True, _SPEED_M_S),
        (above(release), True, _SPEED_M_S),
        (above(release, _BACK_M), True, _SPEED_M_S),
        (release, False, _CLOSE_SPEED_M_S),
        (release @ back, False, _CLOSE_SPEED_M_S),
        (above(release @ back), False, _SPEED_M_S),
        (start, False, _SPEED_M_S),
    ]
    return Chunk.through(stops, (load_m,))

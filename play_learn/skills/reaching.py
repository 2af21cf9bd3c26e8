"""Turns a program's few numbers into the hand's paths, best first, for the gate to choose from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation, Slerp

from play_core.geometry.points import depth_inside, enclosing_circle, outline, room_within, thin
from play_core.geometry.poses import Array, invert, make_pose, transform, turn_about
from play_core.motion.chunk import Chunk
from play_core.perception import hand
from play_core.perception.anchors import TURNS
from play_core.perception.spreading import area_around
from play_core.stock.inventory import Inventory, Item
from play_core.warping.choices import HALF_TURN, twist_rad
from play_learn.skills.faults import Cause, Fault

_SPEED_M_S, _CLOSE_SPEED_M_S, _PUSH_SPEED_M_S = 0.35, 0.08, 0.08
_BACK_M, _OVER_M, _HAND_RADIUS_M = 0.06, 0.03, 0.12
_TOUCH_M, _STRAY_POINTS, _ENOUGH_ROOM_M, _ROOM_M_A_RADIAN = 0.0005, 3, 0.015, 0.004
_PAD_M, _PALM_M = 0.011, -0.03
_OFFERED, _SPOTS, _SPOTS_APART_M, _GRID_M = 4, 12, 0.03, 0.01
_MARGIN_M, _ROOMY_M, _LOW_M, _FLOOR_M = 0.02, 0.1, 0.01, 0.005
_ROUNDING_SHARE, _FOLDED_M = 0.15, 0.33
_BEHIND_M, _PUSH_HEIGHT_M = 0.022, 0.022
_OPENING = (0.0, 0.5, 1.0)
"""Fingers that open inside a mug hit its wall, though they would clear it both shut and open."""


@dataclass(frozen=True, eq=False)
class Hold:
    """A thing, and the pose in which the hand took it."""

    item: Item
    grasp: Array


class Reach:
    """Plans for one item of an inventory, from the hand's pose `start`. Each method raises Fault."""

    def __init__(self, seen: Inventory, item: Item, start: Array, opening_m: float) -> None:
        self._seen, self._item, self._start, self._opening_m = seen, item, start, opening_m
        is_own = cKDTree(item.load_m).query(seen.obstacles_m, distance_upper_bound=_TOUCH_M)[0] < _TOUCH_M
        self._others_m = seen.obstacles_m[~is_own]
        self._solid_m = np.vstack([self._others_m, seen.floors_m])

    def grasps(
        self, along_m: float, across_m: float, turn_rad: float, depth_m: float
    ) -> Iterator[tuple[Chunk, Hold]]:
        """From each side from which the thing looks the same."""
        item, shape = self._item, self._item.footprint
        if item.top_m - depth_m - hand.FINGERTIP_M < item.foot_m:
            raise Fault("too_deep", f"the {item.name} is only {item.height_m:.3f} m high")
        yaws_rad = shape.yaw_rad + 2 * np.pi * np.arange(shape.symmetry) / shape.symmetry
        spots_m = transform(turn_about(np.zeros(3), yaws_rad), np.array([[along_m, across_m, 0.0]]))[:, 0]
        poses = _downward(spots_m + np.append(shape.centre_m, item.top_m - depth_m), yaws_rad + turn_rad)
        poses = np.concatenate([poses, poses @ HALF_TURN])
        faults = [self._grasp_fault(pose) for pose in poses]
        if all(faults):
            # Moving a neighbour helps only if nothing else is wrong.
            raise max(filter(None, faults), key=lambda fault: fault.cause == "blocked")
        for pose in self._ranked(poses[[not fault for fault in faults]], self._others_m):
            stops = [*self._over(_raised(pose, _BACK_M), False), (pose, True, _CLOSE_SPEED_M_S)]
            lifted = (_raised(pose, _BACK_M), True, _CLOSE_SPEED_M_S)
            yield Chunk.through([*stops, lifted], (item.load_m,)), Hold(item, pose)

    def releases(self, hold: Hold, where: str, aim_m: Array | None, drop_m: float) -> Iterator[Chunk]:
        """With the load turned any way about the vertical."""
        item, seen, centre_m = self._item, self._seen, self._item.footprint.centre_m
        turns = turn_about(np.append(centre_m, 0.0), 2 * np.pi * np.arange(TURNS) / TURNS)
        spots_m = self._spots_on(where, aim_m) if where in seen.surfaces else self._spots_in(where, aim_m)
        offered = 0
        for spot_m in spots_m:
            motions = make_pose([*(spot_m - centre_m), 0.0]) @ turns
            near_m = self._solid_m[
                np.linalg.norm(self._solid_m[:, :2] - spot_m, axis=1) < 2.5 * _HAND_RADIUS_M
            ]
            motions[:, 2, 3] = [self._landing_m(where, spot_m, one) + drop_m - item.foot_m for one in motions]
            lowest = motions[motions[:, 2, 3] < motions[:, 2, 3].min() + _LOW_M] @ hold.grasp
            clear = [pose for pose in lowest if not len(self._touched(pose, near_m, _OPENING))]
            best = list(self._ranked(np.array(clear), near_m)[:2]) if clear else []
            # The gate may take the unseen underside to reach a little lower.
            for pose in [*best, *(_raised(one, _FLOOR_M) for one in best[:1])]:
                over = self._over(_raised(pose, _BACK_M), True, hold)
                away = (_raised(pose, _BACK_M), False, _CLOSE_SPEED_M_S)
                yield Chunk.through([*over, (pose, False, _CLOSE_SPEED_M_S), away])
                if (offered := offered + 1) == 3 * _OFFERED:
                    return
        if not offered:
            raise Fault("cramped", f"the hand has no room to let go of the {item.name} there")

    def pushes(self, to_m: Array) -> Iterator[Chunk]:
        """With shut fingers, low down. The gate is told that the thing goes along, and checks its way."""
        item, centre_m = self._item, self._item.footprint.centre_m
        if item.place not in self._seen.surfaces or (length_m := np.linalg.norm(to_m - centre_m)) < _GRID_M:
            raise Fault("unreachable", "only a thing on a surface can be pushed, and by at least 1 cm")
        way = (to_m - centre_m) / length_m
        offsets_m = item.points_m[:, :2] - centre_m
        behind_m = centre_m + way * ((offsets_m @ way).min() - _BEHIND_M)
        pose = _downward(
            np.append(behind_m, item.foot_m + _PUSH_HEIGHT_M)[None], np.arctan2(*way[::-1, None])
        )
        poses = [one for one in (pose[0], pose[0] @ HALF_TURN) if not len(self._touched(one, self._others_m))]
        if not poses:
            raise self._blocked(self._touched(pose[0], self._others_m))
        if len(self._touched(poses[0], item.load_m)):
            raise Fault("unreachable", f"the {item.name} is too tall for the fingers to push it low down")
        for first in self._ranked(np.array(poses), self._others_m):
            last = make_pose([*(way * (length_m + _BEHIND_M - _PAD_M)), 0.0]) @ first
            backed = make_pose([*(-way * _GRID_M), 0.0]) @ last
            stops = [
                (first, True, _CLOSE_SPEED_M_S),
                (last, True, _PUSH_SPEED_M_S),
                (backed, False, _PUSH_SPEED_M_S),
            ]
            away = (_raised(backed, item.height_m + _BACK_M), False, _CLOSE_SPEED_M_S)
            yield Chunk.through([*self._over(_raised(first, _BACK_M), False), *stops, away], (item.load_m,))

    def _grasp_fault(self, pose: Array) -> Fault | None:
        name = self._item.name
        x_m, y_m, z_m = transform(invert(pose), self._item.points_m).T
        is_between = (np.abs(x_m) < _PAD_M) & (np.abs(y_m) < self._opening_m / 2) & (z_m < hand.FINGERTIP_M)
        if len(own_m := self._touched(pose, self._item.points_m)):
            is_palm = np.median(transform(invert(pose), own_m)[:, 2]) < _PALM_M
            cause: Cause = "too_deep" if is_palm else "too_wide"
            return Fault(cause, f"the {'palm' if is_palm else 'open fingers'} would come down on the {name}")
        if is_between.sum() <= _STRAY_POINTS:
            return Fault("nothing_there", f"no part of the {name} would be between the fingers")
        touched_m = self._touched(pose, np.vstack([self._seen.obstacles_m, self._seen.floors_m]))
        return self._blocked(touched_m) if len(touched_m) else None

    def _blocked(self, touched_m: Array) -> Fault:
        others = [one for one in self._seen.items.values() if one is not self._item]
        gaps_m = {one.name: np.median(cKDTree(one.points_m).query(touched_m)[0]) for one in others}
        other = min((name for name in gaps_m if gaps_m[name] < _GRID_M), key=gaps_m.__getitem__, default="")
        return Fault("blocked", f"the hand would hit {f'the {other}' if other else 'something fixed'}", other)

    def _touched(self, pose: Array, points_m: Array, shares: Sequence[float] = (1.0,)) -> Array:
        """The points in the hand, open by any of those shares; none if they are so few as to be noise."""
        near_m = points_m[np.linalg.norm(points_m[:, :2] - pose[:2, 3], axis=1) < _HAND_RADIUS_M]
        gaps_m = np.min([hand.distances_m(pose, share * self._opening_m, near_m) for share in shares], axis=0)
        touched_m: Array = near_m[gaps_m < _TOUCH_M]
        return touched_m if len(touched_m) > _STRAY_POINTS else touched_m[:0]

    def _ranked(self, poses: Array, obstacles_m: Array) -> Array:
        """The few that leave the hand most room and twist the wrist least."""
        room_m = hand.room_m(poses, self._opening_m, obstacles_m).clip(max=_ENOUGH_ROOM_M)
        return poses[np.argsort(_ROOM_M_A_RADIAN * np.abs(twist_rad(poses, self._start)) - room_m)[:_OFFERED]]

    def _spots_on(self, where: str, aim_m: Array | None) -> Iterator[Array]:
        """Free ones: the nearest to the aim, or else roomy ones towards the middle."""
        seen, surface, shape = self._seen, self._seen.surfaces[where], self._item.footprint
        radius_m = np.linalg.norm(self._item.load_m[:, :2] - shape.centre_m, axis=1).max()
        walls_m = self._solid_m[self._solid_m[:, 2] > surface.height_at(self._solid_m) + _LOW_M]
        # The fingers need a margin from other things, and none from the edge.
        widened_m = area_around(surface.outline_m, _MARGIN_M + _GRID_M)
        spots_m, room_m = room_within(widened_m, np.vstack([walls_m[:, :2], np.zeros(2)]), _GRID_M)
        is_within = depth_inside(seen.area_m, spots_m) > 0
        is_free = is_within & (room_m > radius_m + _MARGIN_M)
        # The floor of a tray is too low to count as a wall.
        for one in seen.items.values():
            if one.place == where and one is not self._item:
                is_free &= depth_inside(outline(one.points_m), spots_m) < 0
        if not is_free.any():
            raise Fault("no_room", f"the {where} has no room for the {self._item.name}")
        costs_m = np.linalg.norm(
            spots_m - (spots_m[is_within].mean(axis=0) if aim_m is None else aim_m), axis=1
        )
        costs_m -= 3 * (room_m - radius_m).clip(max=_ROOMY_M) * (aim_m is None)
        for _ in range(_SPOTS):
            yield (spot_m := spots_m[is_free][costs_m[is_free].argmin()])
            is_free &= np.linalg.norm(spots_m - spot_m, axis=1) > _SPOTS_APART_M
            if not is_free.any():
                return

    def _spots_in(self, where: str, aim_m: Array | None) -> list[Array]:
        """The middle of a thing, unless what it holds leaves a free or a lower spot only to one side."""
        place, own = self._seen.items[where], self._item.footprint
        centre_m, spare_m = place.footprint.centre_m, (place.opening_m - own.length_m) / 2 - _GRID_M
        held = [self._seen.items[name] for name in self._seen.borne_by(where) if name != self._item.name]
        if aim_m is not None or spare_m < _GRID_M or not held:
            return [centre_m if aim_m is None else aim_m]
        around_rad = 2 * np.pi * np.arange(TURNS) / TURNS
        ring_m = spare_m * np.column_stack([np.cos(around_rad), np.sin(around_rad)])
        spots_m = centre_m + np.vstack([np.zeros(2), 0.75 * ring_m, ring_m])
        gaps_m = cKDTree(np.vstack([one.points_m[:, :2] for one in held])).query(spots_m)[0]
        is_free = gaps_m > own.width_m / 2 + _FLOOR_M
        return sorted(
            spots_m[is_free] if is_free.any() else spots_m,
            key=lambda one: self._landing_m(where, one, make_pose([*(one - own.centre_m), 0.0])) // _LOW_M,
        )

    def _landing_m(self, where: str, spot_m: Array, motion: Array) -> float:
        """The height of what the load's underside would come down on."""
        if where in self._seen.surfaces:
            return float(self._seen.surfaces[where].height_at(spot_m))
        place, under_m = self._seen.items[where], outline(transform(motion, thin(self._item.points_m, 300)))
        rounding_m = _ROUNDING_SHARE * min(self._item.footprint.width_m, self._item.height_m)
        near_m = self._others_m[
            np.linalg.norm(self._others_m[:, :2] - spot_m, axis=1) < enclosing_circle(under_m)[1]
        ]
        # No camera has seen the underside, which is taken to be rounded towards its outline.
        depths_m = depth_inside(under_m, near_m)
        heights_m = np.sort((near_m[:, 2] - (rounding_m - depths_m).clip(0))[depths_m > 0])[:-_STRAY_POINTS]
        return float(heights_m.max(initial=place.foot_m + _FLOOR_M if place.opening_m else place.top_m))

    def _over(self, end: Array, grasping: bool, hold: Hold | None = None) -> list[tuple[Array, bool, float]]:
        """From the start to a pose, high enough for the hand and any load to pass over what lies between."""
        start, obstacles_m = (
            self._start,
            self._solid_m if hold else np.vstack([self._solid_m, self._item.load_m]),
        )
        way_m = _round_the_base(start[:2, 3], end[:2, 3])
        line_m = np.vstack([np.linspace(*leg_m, 20) for leg_m in pairwise(way_m)])
        gaps_m = cKDTree(line_m).query(obstacles_m[:, :2], distance_upper_bound=3 * _HAND_RADIUS_M)[0]
        levels_m = [end[2, 3], obstacles_m[gaps_m < _HAND_RADIUS_M, 2].max(initial=-np.inf) + _OVER_M]
        if hold:
            reach_m = np.linalg.norm(hold.item.load_m[:, :2] - hold.grasp[:2, 3], axis=1).max() + _MARGIN_M
            top_m = obstacles_m[gaps_m < reach_m, 2].max(initial=-np.inf)
            levels_m.append(top_m + _OVER_M + hold.grasp[2, 3] - hold.item.foot_m)
        corners = [_raised(pose, max(levels_m) - pose[2, 3]) for pose in (start, end)]
        first, last = corners[0] if max(levels_m) >= start[2, 3] else start, corners[1]
        halfway = Slerp([0, 1], Rotation.from_matrix([first[:3, :3], last[:3, :3]]))(0.5)
        bends = [make_pose([*spot_m, (first[2, 3] + last[2, 3]) / 2], halfway) for spot_m in way_m[1:-1]]
        poses = [start, *corners[: first is not start], *bends, last, end]
        return [(pose, grasping, _SPEED_M_S) for pose in poses]


def _round_the_base(from_m: Array, to_m: Array) -> list[Array]:
    """The way between two spots. It bends outwards if a straight one would fold the arm more than they do."""
    middle_m, radii_m = (from_m + to_m) / 2, np.linalg.norm([from_m, to_m], axis=1)
    if not _GRID_M < (radius_m := np.linalg.norm(middle_m)) < min(radii_m.min(), _FOLDED_M):
        return [from_m, to_m]
    return [from_m, middle_m * max(radii_m.mean(), _FOLDED_M) / radius_m, to_m]


def _downward(positions_m: Array, yaws_rad: Array) -> Array:
    """With the fingers closing across each yaw."""
    return make_pose(
        positions_m, Rotation.from_euler("xz", np.column_stack([np.pi + 0 * yaws_rad, yaws_rad]))
    )


def _raised(pose: Array, rise_m: float) -> Array:
    return np.asarray(make_pose([0.0, 0.0, rise_m]) @ pose)

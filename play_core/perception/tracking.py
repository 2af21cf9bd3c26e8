"""Finds a known shape again during a motion, close to where it was, with the hand in view.

It needs depth and no backbone. A camera that is close by, as one on the wrist is, has the last word.
"""

from itertools import product

import cv2
import numpy as np

from play_core.errors import AnchorNotFound
from play_core.geometry.points import voxel_labels
from play_core.geometry.poses import Array, angle_between, invert, make_pose, transform, turn_about
from play_core.perception import hand
from play_core.perception.cloud import LAB_WEIGHTS, Cloud, join, points_around, to_lab
from play_core.perception.icp import LEAN, SHIFT, TILT, YAW, Target
from play_core.sensing import ArmState, Observation, View

_CLOSE_CAMERA_M = 0.35
_CLOSE_VOXEL_M, _FAR_VOXEL_M = 0.002, 0.005
_NEAR_SCALES_M = (0.008, 0.005, 0.004, 0.003, 0.003)
_FINE_SCALES_M = (0.005, 0.003, 0.002, 0.002, 0.001, 0.001)
_SEARCH_SCALES_M = (0.02, 0.015, 0.01, 0.007, 0.005)
_SEARCH_M, _SEARCH_STEP_M = 0.1, 0.025
_SEARCH_YAWS_RAD = (-0.5, 0.0, 0.5)
_MARGIN_M = 0.02
_LEAST_POINTS = 40

# A point is borne out by depth this close and of its colour, and disproved by depth this far behind it.
_SEEN_M, _THROUGH_M, _SAME_COLOUR = 0.007, 0.01, 25.0
# Cameras that are a little off make a shape this much fatter than the thing.
_BLUR_M = 0.005
_LEAST_SEEN, _MOST_DISPROVED = 0.2, 0.08
_MOST_SLIP_M, _MOST_SLIP_RAD = 0.03, 0.5
_LEAST_TILT_RAD, _TILT_GAIN = 0.07, 0.75
_HAND_MARGIN_M = 0.004


class Glance:
    """The views from one pause in a motion."""

    def __init__(self, scene: Observation, state: ArmState) -> None:
        self.base_from_tcp, self._width_m = state.base_from_tcp, state.gripper_width_m
        self._sights = [_Sight(view) for view in scene.views.values() if view.depth_m is not None]
        self._close = [
            sight
            for sight in self._sights
            if np.linalg.norm(sight.view.camera.position_m - self.base_from_tcp[:3, 3]) < _CLOSE_CAMERA_M
        ]

    def find(self, shape: Cloud, load: Cloud | None, *, is_round: bool) -> Array:
        """How the shape has moved; not at all, if it is hidden. Raises AnchorNotFound if it has gone."""
        pose, axes = np.eye(4), SHIFT if is_round else YAW
        if target := self._target(self._sights, shape, _MARGIN_M, _FAR_VOXEL_M, load):
            pose = target.settle(*shape.sample(400), pose[None], _NEAR_SCALES_M, axes)[0]
        seen, disproved = self._evidence(shape, pose[None], self._sights)[0]
        if disproved > _MOST_DISPROVED or seen < _LEAST_SEEN:
            if (found := self._search(shape, load, axes)) is not None:
                pose = found
            elif disproved > _MOST_DISPROVED:
                raise AnchorNotFound("is no longer where it was, nor close by")
            else:
                return np.eye(4)
        there = shape.moved(pose)
        if target := self._target(self._close, there, _MARGIN_M / 2, _CLOSE_VOXEL_M, load):
            pose = self._refined(target, there, axes) @ pose
        return pose

    def find_in_hand(self, load: Cloud, *, is_round: bool) -> Array:
        """How the load has moved from where the grasp should have put it; not at all, if nothing shows."""
        target = self._target(self._close, load, _MARGIN_M, _CLOSE_VOXEL_M)
        if target is None:
            return np.eye(4)
        rough = target.settle(*load.sample(400), np.eye(4)[None], _NEAR_SCALES_M, SHIFT)[0]
        level, tilted = (
            self._refined(target, load.moved(rough), axes) @ rough
            for axes in ((SHIFT, LEAN) if is_round else (YAW, TILT))
        )
        level_m, tilted_m = (_misfit_m(target, load.moved(pose)) for pose in (level, tilted))
        # A glimpse of one side fits about as well tilted as not, so a tilt must earn its place.
        is_tilted = angle_between(level, tilted) > _LEAST_TILT_RAD and tilted_m < _TILT_GAIN * level_m
        pose = tilted if is_tilted else level
        middle_m = load.points_m.mean(axis=0)
        is_slip = (
            np.linalg.norm(transform(pose, middle_m) - middle_m) < _MOST_SLIP_M
            and angle_between(pose, np.eye(4)) < _MOST_SLIP_RAD
        )
        (_, was_disproved), (_, disproved) = self._evidence(load, np.stack([np.eye(4), pose]), self._close)
        return pose if is_slip and disproved < was_disproved + _MOST_DISPROVED / 2 else np.eye(4)

    def _refined(self, target: Target, shape: Cloud, axes: Array) -> Array:
        """The close view is laid on the shape, and not the reverse, since part of the shape is hidden."""
        model = Target(shape, by_colour=True)
        near = np.flatnonzero(np.isfinite(model.nearest(target.cloud.points_m, _THROUGH_M)[0]))
        if len(near) < _LEAST_POINTS:
            return np.eye(4)
        near = near[:: len(near) // 2500 + 1]
        seen, normals = target.cloud[near], target.cloud.normals_at(near)
        return invert(model.settle(seen, normals, np.eye(4)[None], _FINE_SCALES_M, axes)[0])

    def _search(self, shape: Cloud, load: Cloud | None, axes: Array) -> Array | None:
        target = self._target(self._sights, shape, _SEARCH_M + _MARGIN_M, _FAR_VOXEL_M, load)
        if target is None:
            return None
        steps_m = np.arange(-_SEARCH_M, _SEARCH_M + 1e-9, _SEARCH_STEP_M)
        shifts = make_pose([(x, y, 0.0) for x, y in product(steps_m, steps_m)])
        turns = turn_about(shape.points_m.mean(axis=0), _SEARCH_YAWS_RAD if axes.any() else [0.0])
        poses = (shifts[:, None] @ turns).reshape(-1, 4, 4)
        for kept, points, scales_m in ((24, 120, _SEARCH_SCALES_M), (4, 400, _NEAR_SCALES_M)):
            poses = poses[self._order(shape, poses)[:kept]]
            poses = target.settle(*shape.sample(points), poses, scales_m, axes)
        best = poses[self._order(shape, poses)[:1]]
        seen, disproved = self._evidence(shape, best, self._sights)[0]
        return best[0] if seen >= 2 * _LEAST_SEEN and disproved <= _MOST_DISPROVED else None

    def _order(self, shape: Cloud, poses: Array) -> Array:
        """Best first. Of turns that the views cannot tell apart, the least wins."""
        scores = self._evidence(shape, poses, self._sights) @ (1, -1) - 0.1 * angle_between(poses, np.eye(4))
        return np.argsort(-scores)

    def _evidence(self, shape: Cloud, poses: Array, sights: list["_Sight"]) -> Array:
        """For each pose, the shares of the shape that the views bear out and disprove, (K, 2)."""
        sample = shape.thinned(300)
        points_m, lab = transform(poses, sample.points_m).reshape(-1, 3), np.tile(sample.lab, (len(poses), 1))
        votes = np.zeros((len(points_m), 2), bool)
        for sight in sights:
            votes |= sight.test(points_m, lab)
        return np.asarray(votes.reshape(len(poses), -1, 2).mean(axis=1))

    def _target(
        self, sights: list["_Sight"], shape: Cloud, margin_m: float, voxel_m: float, load: Cloud | None = None
    ) -> Target | None:
        """What the views show around a shape, less the hand and its load. None if that is next to nothing."""
        margins_m = np.array([margin_m, margin_m, min(margin_m, _MARGIN_M / 2)])
        lower_m, upper_m = shape.points_m.min(axis=0) - margins_m, shape.points_m.max(axis=0) + margins_m
        if not sights:
            return None
        cloud = join([points_around(sight.view, lower_m, upper_m, voxel_m) for sight in sights])
        cloud = cloud[hand.distances_m(self.base_from_tcp, self._width_m, cloud.points_m) > _HAND_MARGIN_M]
        if load is not None and len(cloud):
            cloud = cloud[np.isinf(Target(load).nearest(cloud.points_m, _THROUGH_M)[0])]
        if len(cloud) < _LEAST_POINTS:
            return None
        cloud = cloud.averaged(voxel_labels(cloud.points_m, voxel_m))
        return Target(cloud, by_colour=True) if len(cloud) >= _LEAST_POINTS else None


def _misfit_m(target: Target, shape: Cloud) -> float:
    distances_m, nearest = Target(shape).nearest(target.cloud.points_m, _THROUGH_M)
    off_m = np.abs(np.sum((target.cloud.points_m - shape.points_m[nearest]) * shape.normals_at(nearest), 1))
    return float(np.where(np.isfinite(distances_m), off_m, _THROUGH_M).clip(max=_THROUGH_M / 2).mean())


class _Sight:
    def __init__(self, view: View) -> None:
        assert view.depth_m is not None
        self.view, self._depth_m = view, np.nan_to_num(view.depth_m, nan=0.0)
        self._eroded_m: dict[int, Array] = {}

    def _nearest_m(self, range_m: float) -> Array:
        """The least depth around each pixel, with unknown as least of all, for things at about that range."""
        side_px = 2 * int(self.view.camera.matrix[0, 0] * _BLUR_M / max(range_m, 0.05)) + 1
        if side_px not in self._eroded_m:
            self._eroded_m[side_px] = cv2.erode(self._depth_m, np.ones((side_px, side_px), np.uint8))
        return self._eroded_m[side_px]

    def test(self, points_m: Array, lab: Array) -> Array:
        """Which points the view bears out, and which it sees through, (N, 2)."""
        inside, pixels, depth_m = self.view.camera.look_up(points_m)
        votes = np.zeros((len(points_m), 2), bool)
        if inside.any():
            contrast = np.linalg.norm((to_lab(self.view.rgb[pixels]) - lab[inside]) * LAB_WEIGHTS, axis=1)
            votes[inside, 0] = (np.abs(self._depth_m[pixels] - depth_m) < _SEEN_M) & (contrast < _SAME_COLOUR)
            nearest_m = self._nearest_m(round(float(np.median(depth_m)), 2))
            votes[inside, 1] = nearest_m[pixels] > depth_m + _THROUGH_M
        return votes

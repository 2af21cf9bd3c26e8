"""What the gate believes is around the arm and in its hand, and how grasping and releasing change that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from play_core.geometry.points import cluster_labels
from play_core.geometry.poses import Array, invert, transform
from play_core.motion.cloud import is_hidden, observed_points_m
from play_core.motion.kinematics import Kinematics, Part, Role
from play_core.motion.rings import ring_pieces
from play_core.motion.settings import SafetySettings
from play_core.motion.shapes import Convex, box_corners
from play_core.sensing import Observation

_LOAD_MARGIN_M = 0.008
_MAX_LOAD_RADIUS_M = 0.25
_TOUCHING_VOXELS = 2.0
_OPEN_SHARE = 0.95
_AWAY_RAD = 0.1


@dataclass(frozen=True, eq=False)
class Load:
    """What the hand holds, in the frame between the fingertips. Only a ring has `pieces`."""

    points_m: Array
    shape: Convex
    pieces: tuple[Convex, ...] = ()


@dataclass(frozen=True, eq=False)
class Scene:
    """Obstacle points in the base frame, as observed at `stamp_s` and as the hand has moved them since.

    Attributes:
        grasping: The gripper's last command.
        picked_at: `base_from_tcp` at the grasp, until the release.
    """

    points_m: Array
    stamp_s: float
    grasping: bool
    gripper_width_m: float
    load: Load | None = None
    picked_at: Array | None = None

    @cached_property
    def cloud(self) -> KDTree:
        return KDTree(self.points_m, leafsize=32, compact_nodes=False, balanced_tree=False)


class SceneModel:
    """Makes each scene from the one before. Scenes never change, so a plan can try steps out freely."""

    def __init__(self, kinematics: Kinematics, safety: SafetySettings) -> None:
        self._kinematics = kinematics
        self._safety = safety
        self._parts = kinematics.parts + tuple(
            Part(box.name, Role.HAND, kinematics.tcp_link, Convex.hull(box_corners(box.lower_m, box.upper_m)))
            for box in safety.hand_attachments
        )
        poses = kinematics.link_poses(kinematics.home_rad, kinematics.max_opening_m)
        tcp_from_link = invert(poses[kinematics.tcp_link]) @ poses
        fingers = [part for part in kinematics.parts if part.role is Role.FINGER]
        fingers_m = np.vstack(
            [transform(tcp_from_link[part.link], part.shape.vertices_m) for part in fingers]
        )
        half_m, (tip_x_m, _, tip_z_m) = kinematics.max_opening_m / 2, fingers_m.max(axis=0)
        # In the frame between the fingertips: what the pads can pinch, and the wider space in the open hand.
        self._pad_m = np.array([tip_x_m, half_m, tip_z_m])
        self._gap = Convex.hull(
            box_corners([-half_m, -half_m, fingers_m[:, 2].min()], [half_m, half_m, tip_z_m])
        )

    def parts(self, scene: Scene) -> tuple[Part, ...]:
        """The robot's links, what is fixed to its hand, and its load."""
        if scene.load is None:
            return self._parts
        link, shapes = self._kinematics.tcp_link, scene.load.pieces or (scene.load.shape,)
        return (*self._parts, *(Part("the load", Role.LOAD, link, shape) for shape in shapes))

    def resting(self, scene: Scene | None, gripper_width_m: float) -> Scene:
        """The scene between motions, when something else may have opened the gripper. It starts empty."""
        is_open = gripper_width_m > self._kinematics.max_opening_m - self._safety.empty_width_m
        if scene is None:
            grasping = gripper_width_m < _OPEN_SHARE * self._kinematics.max_opening_m
            return Scene(np.empty((0, 3)), 0.0, grasping, gripper_width_m)
        if scene.grasping and is_open:
            return Scene(scene.points_m, scene.stamp_s, False, gripper_width_m)
        return self.measured(scene, gripper_width_m)

    def observed(self, scene: Scene, observation: Observation, positions_rad: Array) -> Scene:
        """The scene with what the cameras see in place of its obstacles.

        Away from home the arm hides a good deal, so recent obstacles that no camera can see are kept.
        """
        reach_m = self._kinematics.reach_m + _MAX_LOAD_RADIUS_M
        points_m = observed_points_m(observation, reach_m, self._safety.voxel_m)
        is_away = np.abs(positions_rad - self._kinematics.home_rad).max() > _AWAY_RAD
        if is_away and len(points_m) and observation.stamp_s - scene.stamp_s < self._safety.max_scene_age_s:
            points_m = np.vstack([points_m, scene.points_m[is_hidden(observation, scene.points_m)]])
        return self.without_robot(
            replace(scene, points_m=points_m, stamp_s=observation.stamp_s), positions_rad
        )

    def without_robot(self, scene: Scene, positions_rad: Array) -> Scene:
        """The scene less the points in and just around the robot and its load."""
        poses = self._kinematics.link_poses(positions_rad, scene.gripper_width_m)
        own = np.zeros(len(scene.points_m), dtype=bool)
        for part in self.parts(scene):
            margin_m = _LOAD_MARGIN_M if part.role is Role.LOAD else self._safety.robot_margin_m
            own[_inside(part.shape, poses[part.link], scene.cloud, margin_m)] = True
        return replace(scene, points_m=scene.points_m[~own])

    def measured(self, scene: Scene, gripper_width_m: float) -> Scene:
        """The scene with the fingers where they are.

        If they have closed on nothing, the load has not moved, and no part of it was between them.
        """
        if scene.picked_at is not None and gripper_width_m < self._safety.empty_width_m:
            left = self.released(scene, scene.picked_at)
            swept = _inside(self._gap, scene.picked_at, left.cloud, _LOAD_MARGIN_M)
            return Scene(np.delete(left.points_m, swept, axis=0), scene.stamp_s, True, gripper_width_m)
        if gripper_width_m == scene.gripper_width_m:
            return scene
        return replace(scene, gripper_width_m=gripper_width_m)

    def grasped(self, scene: Scene, base_from_tcp: Array, load_m: Array | None) -> Scene:
        """The scene once the fingers have closed on `load_m`, or else on whatever is seen between them.

        A `load_m` that is nowhere near the fingers is not believed, and stays an obstacle.
        """
        tcp_from_base, within_m = invert(base_from_tcp), self._kinematics.max_opening_m / 2
        if (
            load_m is None
            or self._gap.distances_m(transform(tcp_from_base, load_m), within_m).min() >= within_m
        ):
            load_m = scene.points_m[_inside(self._gap, base_from_tcp, scene.cloud, 0.0)]
        if len(load_m) == 0:
            return replace(scene, grasping=True, gripper_width_m=0.0, picked_at=base_from_tcp)

        shape = Convex.around(load_m)
        own = _inside(shape, np.eye(4), scene.cloud, _LOAD_MARGIN_M)
        riders = self._riders(scene.points_m, shape, own)
        load_m = np.vstack([load_m[shape.distances_m(load_m, 1.0) <= 1e-6], scene.points_m[riders]])
        pieces = tuple(piece.moved(tcp_from_base) for piece in ring_pieces(load_m))
        load = Load(transform(tcp_from_base, load_m), Convex.around(load_m).moved(tcp_from_base), pieces)
        pinched_m = load.points_m[(np.abs(load.points_m) <= self._pad_m).all(axis=1), 1]
        width_m = float(np.ptp(pinched_m)) if len(pinched_m) else 0.0
        points_m = np.delete(scene.points_m, np.concatenate([own, riders]), axis=0)
        return Scene(points_m, scene.stamp_s, True, width_m, load, base_from_tcp)

    def released(self, scene: Scene, base_from_tcp: Array) -> Scene:
        """The scene with the fingers open, and the load an obstacle where they left it."""
        points_m = scene.points_m
        if scene.load is not None:
            points_m = np.vstack([points_m, transform(base_from_tcp, scene.load.points_m)])
        return Scene(points_m, scene.stamp_s, False, self._kinematics.max_opening_m)

    def with_load_as_seen(self, scene: Scene, positions_rad: Array) -> Scene:
        """The scene with all that hangs from the fingers as the load, for one that is unknown or has slipped.

        That is what joins up with the known load and ends within a load's reach. If it stands on something,
        only the part above the known load's underside does so.
        """
        base_from_tcp = self._kinematics.tcp_pose(positions_rad)
        known = scene.load or Load(self._gap.vertices_m, self._gap)
        margin_m = self._safety.robot_margin_m + _TOUCHING_VOXELS * self._safety.voxel_m
        seeds = _inside(known.shape, base_from_tcp, scene.cloud, margin_m)
        local_m = transform(invert(base_from_tcp), scene.points_m)
        ranges = np.linalg.norm(local_m, axis=1) / _MAX_LOAD_RADIUS_M
        underside_m = transform(base_from_tcp, known.shape.vertices_m)[:, 2].min() + _LOAD_MARGIN_M
        for floor_m in (-np.inf, underside_m):
            among = np.flatnonzero((ranges < 1.1) & (scene.points_m[:, 2] > floor_m))
            hanging = self._joined(scene.points_m, among, seeds)
            if (ranges[hanging] < 1).all():
                break
        else:
            hanging = hanging[:0]
        load_m = np.vstack([known.points_m, local_m[hanging]])
        points_m = np.delete(scene.points_m, hanging, axis=0)
        load = Load(load_m, Convex.around(load_m))
        return self.without_robot(replace(scene, points_m=points_m, load=load), positions_rad)

    def _riders(self, points_m: Array, shape: Convex, own: Array) -> Array:
        """The indices of what rests in or on a load, as a fruit does in a bowl, and so moves with it.

        They are the points well inside the load's outline, seen from above, that join up with its own.
        """
        lower_m, upper_m = shape.corners_m[[0, -1]]
        above = np.flatnonzero(
            (points_m[:, 2] > (lower_m[2] + upper_m[2]) / 2)
            & (np.abs(points_m[:, :2] - shape.centre_m[:2]) < (upper_m - lower_m)[:2] / 2).all(axis=1)
        )
        upright = np.abs(shape.normals[:, 2]) < 1e-9
        outside_m = points_m[above] @ shape.normals[upright].T - shape.offsets_m[upright]
        above = above[outside_m.max(axis=1) < -_LOAD_MARGIN_M]
        return self._joined(points_m, above, own)

    def _joined(self, points_m: Array, among: Array, seeds: Array) -> Array:
        """Those of the indices `among` whose points join up, through one another, with any of `seeds`."""
        if len(among) == 0:
            return among
        labels = cluster_labels(points_m[among], _TOUCHING_VOXELS * self._safety.voxel_m)
        return np.asarray(among[np.isin(labels, labels[np.isin(among, seeds)])])


def _inside(shape: Convex, base_from_shape: Array, cloud: KDTree, margin_m: float) -> Array:
    """The indices of the cloud's points that are inside a shape, or within the margin of it."""
    centre_m = transform(base_from_shape, shape.centre_m)
    close = np.array(cloud.query_ball_point(centre_m, shape.radius_m + margin_m), dtype=int)
    return np.asarray(
        close[shape.distances_m(transform(invert(base_from_shape), cloud.data[close]), margin_m) < margin_m]
    )

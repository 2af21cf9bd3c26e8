"""Tether's plain method: match each waypoint's pixel in every camera, and triangulate."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from play_core.archive import Archive, digest_of_files
from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array
from play_core.geometry.triangulation import triangulate
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import describe, describe_view
from play_core.perception.matching import match_points
from play_core.resources import cache_dir
from play_core.sensing import Observation, View

PAPER_SIDE_PX = 840
PAPER_MAX_MISS_M = 0.10
# Two cameras' keypoints show different spots of a small object, so even right matches miss by a little.
REFINED_MAX_MISS_M = 0.02
# A surface farther than this from a waypoint is its background, and says nothing about how it has moved.
_MAX_SURFACE_GAP_M = 0.04
# Raise this when the same model and picture come to give other descriptors.
_CACHE_FORMAT = 1


@dataclass(frozen=True, eq=False)
class _Sighting:
    """A waypoint's pixel in a view of the demo, and its match in a view of the scene."""

    demo_view: View
    keypoint_xy: Array
    scene_view: View
    match_xy: Array


class KeypointLocator:
    """Finds where a demo's waypoints are in a new scene.

    By default this is the paper's method: the best cosine match of last-layer features, however poor, in
    images whose longer side is `side_px`. With `refined`, matches come from `match_points`, must be
    accepted, and must agree more closely, and depth places a waypoint that just one camera finds.
    Cameras are paired by where they stand; those named in `ignored_cameras` are not used.
    """

    def __init__(
        self,
        backbone: Backbone,
        *,
        refined: bool = False,
        ignored_cameras: Collection[str] = ("wrist",),
        side_px: int = PAPER_SIDE_PX,
    ) -> None:
        self._backbone = backbone
        self._refined = refined
        self._ignored_cameras = frozenset(ignored_cameras)
        self._side_px = side_px
        self._archive, self._descriptors = Archive(cache_dir() / "descriptors", []), dict[str, Array]()

    def locate(self, demo_observation: Observation, waypoints_m: Array, scene: Observation) -> Array:
        """The scene's positions (K, 3) for the demo's waypoints (K, 3). Raises AnchorNotFound."""
        pairs = _pair_views(self._views(demo_observation, "demo"), self._views(scene, "scene"))
        sightings = [self._sight(demo_view, waypoints_m, scene_view) for demo_view, scene_view in pairs]
        positions_m = np.empty((len(waypoints_m), 3))
        for index, waypoint_m in enumerate(waypoints_m):
            try:
                positions_m[index] = self._place(waypoint_m, [by[index] for by in sightings if index in by])
            except AnchorNotFound as error:
                raise AnchorNotFound(f"waypoint {index + 1}: {error}") from None
        return positions_m

    def _views(self, observation: Observation, owner: str) -> list[View]:
        views = {name: view for name, view in observation.views.items() if name not in self._ignored_cameras}
        if not views:
            raise AnchorNotFound(f"the {owner} has no fixed camera")
        for name, view in views.items():
            if not (
                np.isfinite(view.camera.base_from_camera).all() and np.isfinite(view.camera.matrix).all()
            ):
                raise AnchorNotFound(f"the calibration of the {owner}'s camera {name} is not finite")
        return sorted(views.values(), key=lambda view: view.digest)

    def _sight(self, demo_view: View, waypoints_m: Array, scene_view: View) -> dict[int, _Sighting]:
        """By its index, each waypoint that is in view and has a match."""
        keypoints_xy, _ = demo_view.camera.project(waypoints_m)
        visible = np.flatnonzero(demo_view.camera.contains(keypoints_xy))
        if not len(visible):
            return {}
        match = self._refined_matches if self._refined else self._best_matches
        return {
            int(index): _Sighting(demo_view, keypoints_xy[index], scene_view, xy)
            for index, xy in zip(visible, match(demo_view, keypoints_xy[visible], scene_view), strict=True)
            if np.isfinite(xy).all()
        }

    def _place(self, waypoint_m: Array, sightings: Sequence[_Sighting]) -> Array:
        if not sightings:
            raise AnchorNotFound("is out of view, or unmatched, in every camera")
        if len(sightings) == 1 and self._refined:
            return _back_project(waypoint_m, sightings[0])
        origins_m = np.array([seen.scene_view.camera.position_m for seen in sightings])
        rays = np.array([seen.scene_view.camera.rays(seen.match_xy) for seen in sightings])
        return triangulate(origins_m, rays, REFINED_MAX_MISS_M if self._refined else PAPER_MAX_MISS_M).point_m

    def _refined_matches(self, demo_view: View, keypoints_xy: Array, scene_view: View) -> Array:
        matches = match_points(self._backbone, demo_view.rgb, scene_view.rgb, keypoints_xy)
        return np.where(matches.accepted[:, None], matches.xy, np.nan)

    def _best_matches(self, demo_view: View, keypoints_xy: Array, scene_view: View) -> Array:
        def of_demo() -> Array:
            features = describe(self._backbone, demo_view.rgb, self._patches(demo_view), last_layer=True)
            return features.at(keypoints_xy)

        key = (
            _CACHE_FORMAT,
            self._backbone.digest,
            self._side_px,
            demo_view.digest,
            keypoints_xy.round(3).tolist(),
        )
        if (name := digest_of_files([], repr(key))) not in self._descriptors:
            self._descriptors[name] = self._archive.get(name, of_demo)
        features = describe_view(self._backbone, scene_view, self._patches(scene_view), last_layer=True)
        return np.array([features.best_match(descriptor) for descriptor in self._descriptors[name]])

    def _patches(self, view: View) -> int:
        short_px, long_px = sorted(view.rgb.shape[:2])
        return round((self._side_px / self._backbone.patch_size) ** 2 * float(short_px / long_px))


def _pair_views(demo_views: Sequence[View], scene_views: Sequence[View]) -> list[tuple[View, View]]:
    """One to one, so that the cameras have moved least, whatever they are called."""
    distances_m = [
        [np.linalg.norm(demo.camera.position_m - scene.camera.position_m) for scene in scene_views]
        for demo in demo_views
    ]
    rows, columns = linear_sum_assignment(np.square(distances_m))
    return [(demo_views[row], scene_views[column]) for row, column in zip(rows, columns, strict=True)]


def _back_project(waypoint_m: Array, sighting: _Sighting) -> Array:
    """The waypoint, moved as far as the surface at its pixel has."""
    before_m = _surface_m(sighting.demo_view, sighting.keypoint_xy)
    after_m = _surface_m(sighting.scene_view, sighting.match_xy)
    if not np.isfinite([before_m, after_m]).all():
        raise AnchorNotFound("only one camera finds it, and that has no depth there")
    if not np.linalg.norm(before_m - waypoint_m) <= _MAX_SURFACE_GAP_M:
        raise AnchorNotFound("only one camera finds it, and its pixel shows the background")
    return np.asarray(waypoint_m + after_m - before_m)


def _surface_m(view: View, pixel_xy: Array) -> Array:
    """The point seen at a pixel; NaN without depth."""
    column, row = np.rint(pixel_xy).astype(int)
    depth_m = np.nan if view.depth_m is None else view.depth_m[row, column]
    return view.camera.back_project(pixel_xy, np.asarray(depth_m))

"""Tether's plain method: match each waypoint's pixel in every camera, and triangulate. Depth is unused."""

from collections.abc import Collection

import numpy as np

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array
from play_core.geometry.triangulation import triangulate
from play_core.perception.backbone import Backbone
from play_core.perception.feature_map import FeatureMap, describe_view
from play_core.perception.matching import match_points
from play_core.sensing import Observation, View

PAPER_BACKBONE = "facebook/dinov2-base"
PAPER_SIDE_PX = 840
PAPER_MAX_MISS_M = 0.10
# Two cameras' keypoints show different spots of a small object, so even right matches miss by a little.
REFINED_MAX_MISS_M = 0.02


class KeypointLocator:
    """Finds where a demo's waypoints are in a new scene, from colour images alone.

    By default this is the paper's method, for which `backbone` should be `PAPER_BACKBONE`: the best cosine
    match of last-layer features, however poor, in images whose longer side is `side_px`. With `refined`,
    matches come from `match_points`, must be accepted, and must agree more closely. Cameras are paired
    by name; those in `ignored_cameras`, such as one on the wrist, are not used.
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
        # A few kilobytes for each demo and camera, where a whole feature map is megabytes.
        self._descriptors: dict[tuple[str, bytes], Array] = {}

    def locate(self, demo_observation: Observation, waypoints_m: Array, scene: Observation) -> Array:
        """The scene's positions (K, 3) for the demo's waypoints (K, 3). Raises AnchorNotFound."""
        names = sorted((demo_observation.views.keys() & scene.views.keys()) - self._ignored_cameras)
        if len(names) < 2:
            shared = ", ".join(names) or "none"
            raise AnchorNotFound(f"the demo and the scene must share two fixed cameras; they share {shared}")
        origins_m = np.array([scene.views[name].camera.position_m for name in names])
        rays = np.stack(
            [self._rays(demo_observation.views[name], waypoints_m, scene.views[name]) for name in names]
        )
        max_miss_m = REFINED_MAX_MISS_M if self._refined else PAPER_MAX_MISS_M
        positions_m = np.empty((len(waypoints_m), 3))
        for index in range(len(waypoints_m)):
            found = np.isfinite(rays[:, index]).all(axis=1)
            if found.sum() < 2:
                missing = ", ".join(np.array(names)[~found])
                raise AnchorNotFound(f"waypoint {index + 1}: is out of view or unmatched in {missing}")
            try:
                positions_m[index] = triangulate(origins_m[found], rays[found, index], max_miss_m).point_m
            except AnchorNotFound as error:
                raise AnchorNotFound(f"waypoint {index + 1}: {error}") from None
        return positions_m

    def _rays(self, demo_view: View, waypoints_m: Array, scene_view: View) -> Array:
        """The scene camera's ray (K, 3) to each waypoint's match, NaN where it has none."""
        keypoints_xy, _ = demo_view.camera.project(waypoints_m)
        visible = demo_view.camera.contains(keypoints_xy)
        matches_xy = np.full_like(keypoints_xy, np.nan)
        if visible.any():
            match = self._refined_matches if self._refined else self._best_matches
            matches_xy[visible] = match(demo_view, keypoints_xy[visible], scene_view)
        return scene_view.camera.rays(matches_xy)

    def _refined_matches(self, demo_view: View, keypoints_xy: Array, scene_view: View) -> Array:
        matches = match_points(self._backbone, demo_view.rgb, scene_view.rgb, keypoints_xy)
        return np.where(matches.accepted[:, None], matches.xy, np.nan)

    def _best_matches(self, demo_view: View, keypoints_xy: Array, scene_view: View) -> Array:
        key = demo_view.digest, keypoints_xy.tobytes()
        if key not in self._descriptors:
            self._descriptors[key] = self._features(demo_view).at(keypoints_xy)
        features = self._features(scene_view)
        return np.array([features.best_match(descriptor) for descriptor in self._descriptors[key]])

    def _features(self, view: View) -> FeatureMap:
        short_px, long_px = sorted(view.rgb.shape[:2])
        patches = round((self._side_px / self._backbone.patch_size) ** 2 * short_px / long_px)
        return describe_view(self._backbone, view, patches, last_layer=True)

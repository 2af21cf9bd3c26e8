"""Finds the waypoints of a demo that has two calibrated colour views and no depth.

A grasp relates to the thing that both cameras show between the fingers. A release relates to the thing
that they show beneath the load or, where they show a plain surface, stays where it was.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array, invert, position_of, transform
from play_core.perception.backbone import Backbone
from play_core.perception.cutouts import open_windows
from play_core.perception.outlined_thing import MOST_PLAINNESS, OutlinedThing, outline_thing
from play_core.sensing import Observation, View

# A load may be let go this far above what it lands on.
_DROPS_M = np.arange(0.0, 0.11, 0.02)
# A surface is what fills the edge of a close-up of a sphere this large.
_SURFACE_RADIUS_M = 0.14
# A surface is this plain in every view or, since something may be in front of it, that plain in one.
_PLAIN_IN_ALL, _PLAIN_IN_ONE = 0.55, 0.7
_LEAST_SPOT_RADIUS_M = 0.07
_SAME_SPOT_LIKENESS = 0.6


@dataclass(frozen=True, eq=False)
class Found:
    """How a waypoint's surroundings have moved (4, 4), and a confidence from 0 to 1.

    `follows` is an earlier release, if the waypoint relates to what that set down. It has the same motion.
    """

    scene_from_demo: Array
    confidence: float
    follows: int | None = None


@dataclass(frozen=True, eq=False)
class _Spot:
    """Points (N, 3) of a bare place on a surface, the middle first, and each view's features (V, N, C)."""

    points_m: Array
    features: Array


class ColourDemo:
    """What a demo's waypoints relate to. Making one takes seconds, so keep it for every scene.

    `poses` (W, 4, 4) are the hand's at grasps and releases in turn. Depth is not used, and neither are the
    cameras named in `ignored_cameras`. Raises AnchorNotFound if the views do not show what is grasped, or
    what it is put on.
    """

    def __init__(
        self,
        backbone: Backbone,
        first: Observation,
        poses: Array,
        ignored_cameras: Collection[str] = ("wrist",),
    ) -> None:
        self._backbone, self._ignored_cameras = backbone, frozenset(ignored_cameras)
        views = self._views(first, "demo")
        self._relations: list[OutlinedThing | _Spot | int] = []
        # What has been set down and still stands there, by its release: the thing, and how it was carried.
        placed: dict[int, tuple[OutlinedThing, Array]] = {}
        for number in range(0, len(poses), 2):
            grasp = poses[number]
            earlier = _placed_at(placed, position_of(grasp)[None])
            if earlier is None:
                load, carried = outline_thing(backbone, views, position_of(grasp), grasp), np.eye(4)
                if load is None:
                    raise AnchorNotFound(f"{_name(number)}: no two cameras of the demo show it whole")
                self._relations.append(load)
            else:
                load, carried = placed.pop(earlier)
                self._relations.append(earlier)
            if number + 1 < len(poses):
                carried = poses[number + 1] @ invert(grasp) @ carried
                underside_m = load.underside_m(carried)
                earlier = _placed_at(placed, _below_m(underside_m))
                self._relations.append(
                    self._support(views, underside_m, poses, number + 1) if earlier is None else earlier
                )
                placed[number + 1] = load, carried

    def locate(self, scene: Observation) -> list[Found]:
        """One for each waypoint. Raises AnchorNotFound, naming the waypoint."""
        views = self._views(scene, "scene")
        found: list[Found] = []
        taken_m: list[Array] = []
        for number, relation in enumerate(self._relations):
            try:
                if isinstance(relation, OutlinedThing):
                    found.append(Found(*relation.find(views, taken_m)))
                    if number % 2 == 0:
                        taken_m.append(transform(found[-1].scene_from_demo, relation.centre_m))
                elif isinstance(relation, _Spot):
                    found.append(Found(np.eye(4), self._check_spot(relation, views)))
                else:
                    found.append(Found(found[relation].scene_from_demo, found[relation].confidence, relation))
            except AnchorNotFound as error:
                raise AnchorNotFound(f"{_name(number)}: {error}") from None
        return found

    def _views(self, observation: Observation, owner: str) -> list[View]:
        views = [
            view
            for name, view in observation.views.items()
            if name not in self._ignored_cameras
            and np.isfinite(view.camera.base_from_camera).all()
            and np.isfinite(view.camera.matrix).all()
        ]
        if len(views) < 2:
            raise AnchorNotFound(
                f"without depth in the demo, the {owner} needs two cameras, not {len(views)}"
            )
        return sorted(views, key=lambda view: view.digest)

    def _support(
        self, views: Sequence[View], underside_m: Array, poses: Array, number: int
    ) -> OutlinedThing | _Spot:
        """What is first met on the way down from the load."""
        below_m = _below_m(underside_m)
        windows = open_windows(self._backbone, views, below_m[1], _SURFACE_RADIUS_M)
        plainness = np.array([[window.plainness_at(at_m) for window in windows] for at_m in below_m])
        for at_m in below_m[(plainness < MOST_PLAINNESS).sum(axis=1) >= 2][:3]:
            if thing := outline_thing(self._backbone, views, at_m, poses[number]):
                return thing
        if len(windows) < 2 or not all(
            by_view.min() >= _PLAIN_IN_ALL or by_view.max() >= _PLAIN_IN_ONE for by_view in plainness[:2]
        ):
            raise AnchorNotFound(
                f"{_name(number)}: the demo shows neither a whole thing there, nor a surface"
            )
        return _Spot(underside_m, self._spot_features(views, underside_m))

    def _check_spot(self, spot: _Spot, views: Sequence[View]) -> float:
        """Each point must look as it did in some view; in the others, something may be in front of it."""
        features = self._spot_features(views, spot.points_m)
        if not (len(features) and len(spot.features)):
            raise AnchorNotFound("is out of view")
        likeness = float(np.einsum("anc,bnc->abn", features, spot.features).max(axis=(0, 1)).min())
        if not likeness >= _SAME_SPOT_LIKENESS:
            raise AnchorNotFound("no longer looks as bare as in the demo")
        return min(likeness, 1.0)

    def _spot_features(self, views: Sequence[View], points_m: Array) -> Array:
        radius_m = max(float(np.linalg.norm(points_m[1] - points_m[0])), _LEAST_SPOT_RADIUS_M)
        windows = open_windows(self._backbone, views, points_m[0], radius_m)
        return np.array([window.features_at(points_m) for window in windows])


def _below_m(underside_m: Array) -> Array:
    return np.asarray(underside_m[0] - np.outer(_DROPS_M, (0, 0, 1)))


def _placed_at(placed: dict[int, tuple[OutlinedThing, Array]], points_m: Array) -> int | None:
    """The release of the thing that holds the first of the points that any holds, the latest first."""
    for point_m in points_m:
        for release, (thing, carried) in reversed(placed.items()):
            if thing.holds(transform(invert(carried), point_m)):
                return release
    return None


def _name(number: int) -> str:
    return f"{'place of release' if number % 2 else 'object of grasp'} {number // 2 + 1}"

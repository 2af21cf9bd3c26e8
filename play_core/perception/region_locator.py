"""Finds a demo's contacts in a scene by the regions that they relate to."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from play_core.demos.contacts import Kind, contacts_of, name_of
from play_core.demos.demo import Demo
from play_core.errors import AnchorNotFound
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform
from play_core.perception import confidence, hand
from play_core.perception.anchors import Anchor
from play_core.perception.builds import build_of, grasps_of, places_of
from play_core.perception.finding import Bystanders, Found, find
from play_core.perception.icp import Target
from play_core.perception.layout import Region
from play_core.perception.placement import find_surface, place
from play_core.perception.relations import AtRegion, Follows, Grasp, InPlace, OnSurface, Study
from play_core.perception.scene import Scene, size_mismatch
from play_core.perception.settings import PerceptionSettings
from play_core.perception.spreading import Spread
from play_core.perception.stand_ins import find_stand_in

_MOST_LEAN_M = 0.015
_OWN_M = 0.01
# Cameras that are 2 mm off see through up to a fifth of a thin-walled thing.
_MOST_SEEN_THROUGH = 0.5
# A tool repeats the demo's strokes, which suit only one of about its size.
_MOST_TOOL_MISMATCH = 0.2


class RegionLocator:
    """One demo in one scene with depth. With `may_stand_in`, other objects may take the place of its own.

    `spreads` are for the contacts, by number, that are to set their loads down somewhere new.
    """

    def __init__(
        self,
        demo: Demo,
        study: Study,
        bystanders: Bystanders,
        scene: Scene,
        settings: PerceptionSettings,
        may_stand_in: bool,
        spreads: Mapping[int, Spread],
    ) -> None:
        self._spreads = spreads
        self._demo, self._relations, self._bystanders = demo, study.relations, bystanders
        self._scene, self._settings, self._may_stand_in = scene, settings, may_stand_in
        self._contacts = contacts_of(demo.waypoints, study.visits)
        self._poses = demo.contact_poses(self._contacts)
        self._taken: set[int] = set()
        self._places: set[int] = set()
        self._standing = np.ones(len(scene.layout.cloud), bool)

    def anchors(self) -> tuple[Anchor, ...]:
        """Raises AnchorNotFound, naming the contact."""
        anchors: list[Anchor] = []
        placed_m = np.empty((0, 3))
        for number, contact in enumerate(self._contacts):
            try:
                anchors.append(anchor := self._with_room(number, self._anchor(number, placed_m)))
            except AnchorNotFound as error:
                raise AnchorNotFound(f"{name_of(self._contacts, number)}: {error}") from None
            if contact.kind is Kind.RELEASE and contact.grasp is not None and anchor.follows is None:
                held = anchors[contact.grasp]
                grasp = held.scene_from_demo[0] @ self._poses[contact.grasp]
                carried = anchor.scene_from_demo[0] @ self._poses[number] @ invert(grasp)
                placed_m = np.concatenate([placed_m, transform(carried, held.load_m)])
        return tuple(anchors)

    def _anchor(self, number: int, placed_m: Array) -> Anchor:
        layout = self._scene.layout
        match relation := self._relations[number]:
            case Follows():
                return Anchor(follows=relation.contact)
            case OnSurface():
                around_m = np.concatenate([layout.cloud.points_m[self._standing], placed_m])
                return place(relation.placement, layout, around_m, self._spreads.get(number))
            case InPlace(surface=None):
                return Anchor()
            case InPlace(surface=shown):
                assert shown is not None
                surface, spot_m = find_surface(shown, layout), position_of(self._poses[number])
                rise_m = float(surface.height_at(spot_m) - shown.height_at(spot_m))
                return Anchor(make_pose([0.0, 0.0, rise_m])[None], confidence.UNCHECKED)
        try:
            taken = self._taken | self._places if isinstance(relation, AtRegion) else self._taken
            found = find(relation.exemplars, self._scene, taken, self._bystanders, self._settings)
        except AnchorNotFound as error:
            if not (self._may_stand_in and layout.surfaces and relation.exemplars[0].sort == "thing"):
                raise
            try:
                return self._stand_in(number, relation)
            except AnchorNotFound as second:
                raise AnchorNotFound(f"{error}, and {second}") from None
        _require_agreement(found.sighting.region)
        chance = confidence.of_match(found.sighting.likeness, found.fit.error_m)
        anchor = Anchor(found.motions, chance, shape=found.shape)
        if isinstance(relation, AtRegion):
            self._places |= found.sighting.region.parts
            return replace(anchor, scene_from_demo=anchor.scene_from_demo @ make_pose(relation.centring_m))
        lowered = make_pose([0.0, 0.0, -self._grip_rise_m(found)]) @ anchor.scene_from_demo
        return replace(anchor, load_m=self._take(found.sighting.region), load_from_demo=lowered)

    def _with_room(self, number: int, anchor: Anchor) -> Anchor:
        if len(anchor.scene_from_demo) == 1:
            return anchor
        obstacles_m = self._scene.layout.cloud.points_m[self._standing]
        if anchor.shape is not None:
            obstacles_m = obstacles_m[np.isinf(Target(anchor.shape).nearest(obstacles_m, _OWN_M)[0])]
        poses = anchor.scene_from_demo @ self._poses[number]
        return replace(anchor, room_m=hand.room_m(poses, self._demo.opening_m, obstacles_m))

    def _stand_in(self, number: int, relation: Grasp | AtRegion) -> Anchor:
        exemplar, least = relation.exemplars[0], self._settings.least_kinship
        shown = build_of(exemplar.region, exemplar.size_m)
        found, kinship = find_stand_in(shown, relation, self._bystanders(), self._scene, self._taken, least)
        _require_agreement(found.region)
        anchor = Anchor(
            confidence=confidence.of_stand_in(kinship), shape=found.region.cloud, is_stand_in=True
        )
        if isinstance(relation, AtRegion):
            spot_m = exemplar.focus_m if relation.landing_m is None else relation.landing_m
            assert spot_m is not None
            return replace(anchor, scene_from_demo=places_of(shown, found, spot_m))
        is_tool = any(one.kind is Kind.VISIT and one.grasp == number for one in self._contacts)
        if is_tool and size_mismatch(found.size_m, shown.size_m).max() > _MOST_TOOL_MISMATCH:
            raise AnchorNotFound("only a thing of its size can stand in for a tool")
        hands, loads = grasps_of(shown, found, self._poses[number], self._demo.opening_m)
        return replace(anchor, scene_from_demo=hands, load_m=self._take(found.region), load_from_demo=loads)

    def _take(self, region: Region) -> Array:
        """The points that go along when it is lifted."""
        layout = self._scene.layout
        load = layout.load_of(region)
        self._taken |= {region.core} & region.parts
        self._standing &= ~load
        return np.asarray(layout.cloud.points_m[load])

    def _grip_rise_m(self, found: Found) -> float:
        """How much higher above its foot the thing is held than in the demo."""
        motion = found.fit.scene_from_demo
        then, now = found.sighting.exemplar.footing, self._scene.footing(found.sighting.region)
        if then is None or now is None or then.is_surface != now.is_surface or motion[2, 2] < 1 - 1e-9:
            return 0.0
        rise_m = float(transform(motion, then.point_m)[2] - now.point_m[2])
        # A thing may lean on its container's wall. The bottom is seen poorly, so err towards a short drop.
        return rise_m if now.is_surface else float(np.clip(rise_m, 0.0, _MOST_LEAN_M))


def _require_agreement(region: Region) -> None:
    if region.free_space.contains(region.points_m).mean() > _MOST_SEEN_THROUGH:
        raise AnchorNotFound("one camera sees through what another shows there; check their calibration")

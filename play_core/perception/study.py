"""Works out, from a demo's first view and its motion, what each of its contacts relates to.

A grasp relates to the region between the fingers. A release relates to what the load comes down on or is hung
on. A visit relates to what the load, or the bare hand, touches, reaches into or is tipped over. A keyframe's
pixel overrules both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from play_core.demos.contacts import Contact, Kind, contacts_of
from play_core.demos.demo import Demo
from play_core.demos.keyframes import anchor_m
from play_core.demos.visits import tip_rad
from play_core.errors import AnchorNotFound
from play_core.geometry.points import thin, widest_gap_rad
from play_core.geometry.poses import Array, invert, position_of, transform
from play_core.perception.builds import build_of
from play_core.perception.fits import centring_m
from play_core.perception.hand import FINGERTIP_M
from play_core.perception.holding import is_guided
from play_core.perception.layout import Region
from play_core.perception.placement import placement_in_demo
from play_core.perception.relations import AtRegion, Follows, Grasp, InPlace, OnSurface, Relation, Study
from play_core.perception.scene import Scene
from play_core.perception.surfaces import Surface

# The space between the open fingers, about the point between their tips: half its size along x, y and z.
_PAD_M = 0.015
_FINGER_LENGTH_M = 0.035
_SHUT_M = 0.002
_TOUCH_M = 0.015
# Let go this far above what is below it, a load is hung on whatever is this near.
_HUNG_M = 0.03
_PUT_BACK_M = 0.03
_POURING_RAD, _POURING_REACH_M = 0.5, 0.06
# A part with less than this share of what it is joined to is a detail of that.
_DETAIL_SHARE = 0.7


def study(demo: Demo, scene: Scene, hand_radius_m: float) -> Study:
    """Raises AnchorNotFound if depth shows nothing between the fingers, or nothing that the hand works on."""
    student = _Student(demo, scene, hand_radius_m)
    visits = []
    for contact in contacts_of(demo.waypoints, demo.visits):
        if relation := student.relate(contact):
            student.relations.append(relation)
            visits += [(contact.first, contact.last)] if contact.kind is Kind.VISIT else []
    if all(isinstance(relation, InPlace) and not relation.surface for relation in student.relations):
        raise AnchorNotFound("the demo's depth shows nothing that the hand works on")
    return Study(tuple(visits), tuple(student.relations))


@dataclass(frozen=True, eq=False)
class _Hold:
    """What contact number `grasp` took at row `row`. `region` is None for a handle, or for nothing at all."""

    grasp: int
    row: int
    region: Region | None = None
    foot_m: float = 0.0


class _Student:
    """Follows the demo, and keeps track of what it has moved so far."""

    def __init__(self, demo: Demo, scene: Scene, hand_radius_m: float) -> None:
        self._demo, self._poses = demo, demo.trajectory.base_from_tcp
        self._scene, self._layout, self._hand_radius_m = scene, scene.layout, hand_radius_m
        self.relations: list[Relation] = []
        self._hold: _Hold | None = None
        self._placed: dict[int, Region] = {}  # Regions as they now stand, by the release that put them there.
        self._worked_on: dict[int, Region] = {}
        self._lifted = np.zeros(len(self._layout.cloud), bool)

    def relate(self, contact: Contact) -> Relation | None:
        if contact.kind is Kind.GRASP:
            return self._grasp(contact.first)
        named = self._named(contact)
        if contact.kind is Kind.VISIT:
            if named and not (self._hold and isinstance(self.relations[self._hold.grasp], AtRegion)):
                return self._at(
                    named, position_of(self._poses[contact.first : contact.last + 1]).mean(axis=0)
                )
            return self._visit(contact.first, contact.last)
        relation, self._hold = self._release(contact.first, named), None
        return relation

    def _named(self, contact: Contact) -> Region | None:
        """The standing thing that a keyframe at this contact points at. A bare surface is none."""
        demo = self._demo
        for keyframe in demo.keyframes:
            if demo.is_at(demo.row_of(keyframe), contact.first, contact.last):
                point_m = anchor_m(keyframe, demo.first())
                if point_m is not None and not any(
                    one.holds(point_m[None])[0] for one in self._layout.surfaces
                ):
                    return _nearest(point_m[None], self._standing(), _TOUCH_M)
        return None

    def _grasp(self, row: int) -> Relation:
        layout, pose, number = self._layout, self._poses[row], len(self.relations)
        width_m = self._demo.trajectory.gripper_width_m[row]
        self._hold = _Hold(number, row)
        held = _between_fingers(pose, width_m, [*self._standing(), *self._placed.values()])
        if held is None:
            if width_m < _SHUT_M and self._surface_under(position_of(pose)[None], 2 * _TOUCH_M) is None:
                return InPlace()
            raise AnchorNotFound("the demo's depth shows nothing between the fingers")
        if release := next((release for release, moved in self._placed.items() if moved is held), None):
            self._hold = _Hold(number, row, self._placed.pop(release), held.heights_m[0])
            return Follows(release)
        end = next((one.index for one in self._demo.waypoints if one.index > row), len(self._poses) - 1)
        if is_guided(self._poses[row : end + 1]):
            return self._at(held, position_of(pose))
        held = layout.owner_of(held)
        load = layout.load_of(held)
        self._lifted |= load
        self._hold = _Hold(number, row, held, layout.foot_m(held))
        return Grasp(self._scene.exemplars(held), layout.cloud.points_m[load])

    def _release(self, row: int, named: Region | None) -> Relation:
        hold, layout = self._hold, self._layout
        assert hold is not None
        if hold.region is None:
            return InPlace() if isinstance(self.relations[hold.grasp], InPlace) else Follows(hold.grasp)
        carried = self._poses[row] @ invert(self._poses[hold.row])
        landed = replace(hold.region, cloud=hold.region.cloud.moved(carried))
        foot_m = transform(carried, np.append(hold.region.circle[0], hold.foot_m))
        beneath = [release for release, region in self._placed.items() if region.bears(landed)]
        others = self._standing()
        gone = landed.parts.union(*(region.parts for region in self._placed.values()))
        self._placed[len(self.relations)] = landed
        if np.linalg.norm(landed.top_centre_m - hold.region.top_centre_m) < _PUT_BACK_M:
            return Follows(hold.grasp)
        if beneath:
            return Follows(max(beneath, key=lambda release: self._placed[release].heights_m[1]))
        support = layout.support_of(replace(landed, parts=gone))
        if support is None or (
            isinstance(support, Surface) and foot_m[2] > support.height_at(foot_m) + _HUNG_M
        ):
            support = _nearest(landed.points_m, others, _HUNG_M) or support
        if named and not (isinstance(support, Region) and named.core in layout.assembly_of(support).parts):
            return self._at(named, landed.points_m.mean(axis=0))
        if isinstance(support, Region):
            relation = self._at(support, landed.points_m.mean(axis=0))
            if isinstance(relation, AtRegion):
                shift_m = centring_m(landed.points_m, layout.assembly_of(support).points_m)
                bulk_m = transform(carried, np.append(self._bulk_m(hold.region), hold.foot_m))
                return replace(relation, landing_m=bulk_m, centring_m=shift_m)
            return relation
        if support is None:
            return Follows(hold.grasp)
        obstacles_m, tcp_m = layout.cloud.points_m[~self._lifted], position_of(self._poses[row])
        return OnSurface(placement_in_demo(layout, support, landed, tcp_m, obstacles_m, self._hand_radius_m))

    def _bulk_m(self, load: Region) -> Array:
        """The middle (2,) of its largest part, since leaves and handles weigh little."""
        readings = self._layout.readings(load)
        body = readings[-1] if load in readings else load
        return build_of(body, self._scene.size_m(body)).foot_m[:2]

    def _visit(self, first: int, last: int) -> Relation | None:
        hold, poses = self._hold, thin(self._poses[first : last + 1], 12)
        if hold and isinstance(self.relations[hold.grasp], AtRegion):
            return None
        tool_m = transform(poses, self._tool_m(first)).reshape(-1, 3)
        middle_m = tool_m.mean(axis=0)
        surface = self._surface_under(tool_m, _TOUCH_M)
        if surface and (mark := _nearest(tool_m, self._layout.marks, _TOUCH_M)):
            return self._known(mark) or self._keep(mark, AtRegion((self._scene.exemplar(mark, "mark"),)))
        around = [*self._standing(), *self._placed.values()]
        region = _nearest(tool_m, around, _TOUCH_M) or _enclosing(tool_m, around)
        if (
            hold
            and not region
            and tip_rad(self._poses[hold.row : last + 1])[first - hold.row :].max() > _POURING_RAD
        ):
            below = [one for one in around if one.heights_m[0] < tool_m[:, 2].min()]
            lip_m = tool_m[tool_m[:, 2] <= np.quantile(tool_m[:, 2], 0.05)]
            region = _nearest(lip_m, below, _POURING_REACH_M, from_above=True)
        if region:
            placed = [release for release, moved in self._placed.items() if moved is region]
            return Follows(placed[0]) if placed else self._at(region, middle_m)
        if surface and (furniture := self._layout.furniture_with(surface)):
            exemplar = self._scene.exemplar(furniture, "assembly", middle_m)
            return self._known(furniture) or self._keep(furniture, AtRegion((exemplar,)))
        return InPlace(surface) if surface else None

    def _tool_m(self, row: int) -> Array:
        """In the hand's frame: the load with its unseen underside, or else the span of the fingertips."""
        if (hold := self._hold) and hold.region:
            points_m = thin(hold.region.points_m, 150)
            under_m = points_m * (1, 1, 0) + (0, 0, hold.foot_m)
            return transform(invert(self._poses[hold.row]), np.vstack([points_m, under_m]))
        half_m = self._demo.trajectory.gripper_width_m[row] / 2
        return np.linspace((0.0, -half_m, FINGERTIP_M), (0.0, half_m, FINGERTIP_M), 7)

    def _at(self, part: Region, focus_m: Array) -> Relation:
        assembly = self._layout.assembly_of(part)
        if known := self._known(assembly):
            return known
        exemplars = self._scene.exemplars(part, focus_m)
        if len(exemplars[0].region.cloud) < _DETAIL_SHARE * len(assembly.cloud):
            exemplars = (self._scene.exemplar(assembly, "assembly", focus_m), *exemplars)
        return self._keep(assembly, AtRegion(exemplars))

    def _known(self, region: Region) -> Follows | None:
        return next((Follows(number) for number, one in self._worked_on.items() if one is region), None)

    def _keep(self, region: Region, relation: Relation) -> Relation:
        self._worked_on[len(self.relations)] = region
        return relation

    def _standing(self) -> list[Region]:
        """The parts that the demo has not moved."""
        moved = [*self._placed.values(), *([self._hold.region] if self._hold and self._hold.region else [])]
        return [part for part in self._layout.parts if all(part.core not in one.parts for one in moved)]

    def _surface_under(self, points_m: Array, within_m: float) -> Surface | None:
        touched = [
            surface
            for surface in self._layout.surfaces
            if (
                surface.covers(points_m) & (np.abs(points_m[:, 2] - surface.height_at(points_m)) < within_m)
            ).any()
        ]
        return max(touched, key=lambda surface: surface.level_m, default=None)


def _between_fingers(base_from_tcp: Array, width_m: float, regions: list[Region]) -> Region | None:
    """The region with most points between the closed fingers, or just beside them."""
    half_size_m = np.array([_PAD_M, width_m / 2 + _PAD_M / 2, _FINGER_LENGTH_M])
    counts = [
        int(np.all(np.abs(transform(invert(base_from_tcp), region.points_m)) < half_size_m, axis=1).sum())
        for region in regions
    ]
    return regions[int(np.argmax(counts))] if any(counts) else None


def _enclosing(points_m: Array, regions: Sequence[Region]) -> Region | None:
    """The smallest container that the points reach down into."""
    middle_m, lowest_m = points_m.mean(axis=0), points_m[:, 2].min()
    around = [
        one
        for one in regions
        if one.heights_m[0] - _TOUCH_M < lowest_m < one.heights_m[1]
        and widest_gap_rad(one.points_m, middle_m) < np.pi
    ]
    return min(around, key=lambda one: one.circle[1], default=None)


def _nearest(
    points_m: Array, regions: Sequence[Region], within_m: float, *, from_above: bool = False
) -> Region | None:
    """The region with most points that near any of these."""
    axes = slice(2 if from_above else 3)
    tree = cKDTree(points_m[:, axes])
    counts = [
        int(np.isfinite(tree.query(region.points_m[:, axes], distance_upper_bound=within_m)[0]).sum())
        for region in regions
    ]
    return regions[int(np.argmax(counts))] if any(counts) else None

"""Finds the loose things near where the demos work: by the demos' names for them, or else by depth alone."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from play_core.errors import CameraFault
from play_core.geometry.points import depth_inside, outline
from play_core.geometry.poses import Array
from play_core.perception.cloud import join
from play_core.perception.exemplar import Exemplar
from play_core.perception.fact_reader import sight_things
from play_core.perception.layout import Layout, Region
from play_core.perception.looks import colours_of
from play_core.perception.perceiver import Perceiver
from play_core.perception.placement import matching_surface
from play_core.perception.spreading import area_around
from play_core.perception.surfaces import Surface
from play_core.sensing import Observation
from play_core.settings import Settings
from play_core.stock.inventory import Inventory, Item
from play_core.stock.roster import COLOURS, Roster, colour_of
from play_core.stock.words import Words

_LEAST_POINTS, _LEAST_HEIGHT_M, _LARGEST_M = 60, 0.012, 0.3
_BASE_M = 0.2
_BOARD_M = 0.03
_HEADROOM_M, _LEVELS_M = 0.02, 0.15
# A part that stands by itself, and is this large beside the one that it touches, is another thing.
_NEIGHBOUR_SHARE = 0.35
_LARGER, _WALL_M, _SAME_COLOURS, _OWN_COLOURS = 1.1, 0.006, 0.7, 0.25


class Stocktaker:
    """Implements `Stock`. Not for use from several threads at once."""

    def __init__(self, perceiver: Perceiver, settings: Settings) -> None:
        self._perceiver, self._settings = perceiver, settings
        self._roster, self._words = Roster(), Words(settings.skills.words_model, settings.perception.device)
        self._last: tuple[str, Inventory, Mapping[str, Region]] | None = None

    def take(self, scene: Observation) -> Inventory:
        return self._taken(scene)[0]

    def ground(self, phrase: str, scene: Observation) -> str:
        inventory, regions = self._taken(scene)
        words = _words_of(phrase)
        for name in (*inventory.items, *inventory.surfaces):
            if _words_of(name) == words:
                return name
        # The demos have said what this is, so nothing else passes for it.
        if any(_words_of(name) == words for fact in self._perceiver.vocabulary.facts for name in fact):
            return ""
        if colours := {*words} & {*COLOURS}:
            regions = {name: one for name, one in regions.items() if colour_of(one) in colours} or regions
        return self._words.choose(" ".join(words), regions, scene)

    def _taken(self, scene: Observation) -> tuple[Inventory, Mapping[str, Region]]:
        if not self._last or self._last[0] != scene.digest:
            self._last = scene.digest, *self._take(scene)
        return self._last[1:]

    def _take(self, scene: Observation) -> tuple[Inventory, Mapping[str, Region]]:
        seen, vocabulary = self._perceiver.scene(scene), self._perceiver.vocabulary
        if seen is None or not (surfaces := self._surfaces(seen.layout)):
            raise CameraFault("no camera shows, in depth, a surface on which the demos work")
        layout, sightings = (
            seen.layout,
            sight_things(vocabulary, seen, self._settings.perception.least_likeness),
        )
        taken = {part for one in sightings.values() for part in one.region.parts}
        named = {
            name: _whole(one.region, vocabulary.exemplars[name], layout, taken)
            for name, one in sightings.items()
            if name not in surfaces
        }
        things = _gathered(layout, named)
        named = dict(zip(named, things, strict=False))
        others = [one for one in things[len(named) :] if self._is_loose(one, layout)]
        nouns = ["container" if _item("", one, layout, "").opening_m else "thing" for one in others]
        regions = self._roster.call(named, list(zip(others, nouns, strict=True)))

        def place_of(region: Region) -> str:
            if isinstance(support := layout.resting_on(region), Region):
                return next((name for name, one in regions.items() if support.core in one.parts), "")
            return next((name for name, one in surfaces.items() if one is support), "")

        items = {name: _item(name, one, layout, place_of(one)) for name, one in sorted(regions.items())}
        top_m = max([*(one.top_m for one in items.values()), *(one.level_m for one in surfaces.values())])
        points_m = layout.cloud.points_m
        return Inventory(
            items, surfaces, points_m[points_m[:, 2] < top_m + _HEADROOM_M], self._area_m
        ), regions

    @cached_property
    def _spots_m(self) -> Array:
        """Where the demos take hold of things and let go of them."""
        spots_m = [spot_m for own in self._perceiver.vocabulary.spots_m.values() for spot_m in own]
        if not spots_m:
            raise CameraFault("no demo picks anything up, so nothing shows where things may be moved")
        return np.array(spots_m)

    @cached_property
    def _area_m(self) -> Array:
        return area_around(self._spots_m[:, :2], self._settings.skills.margin_m)

    def _surfaces(self, layout: Layout) -> dict[str, Surface]:
        vocabulary, found = self._perceiver.vocabulary, {}
        for name, shown in vocabulary.surfaces.items():
            is_surface = len(shown) > len(vocabulary.exemplars.get(name, ()))
            if is_surface and (surface := matching_surface(shown[0], layout)):
                found[name] = surface
        heights_m = self._spots_m[:, 2]
        others = [
            one
            for one in sorted(layout.surfaces, key=lambda one: one.level_m)
            if one not in found.values()
            and heights_m.min() - _LEVELS_M < one.level_m < heights_m.max()
            and depth_inside(self._area_m, one.outline_m.mean(axis=0)) > 0
            and not _is_covered(one.outline_m.mean(axis=0), one.level_m, one, layout)
        ]
        return found | {f"surface_{number}": one for number, one in enumerate(others, 1)}

    def _is_loose(self, region: Region, layout: Layout) -> bool:
        """Neither the robot, nor a part of the furniture or a thing beneath it."""
        centre_m, top_m, size_m = region.circle[0], region.heights_m[1], layout.size_m(region)
        return bool(
            len(region.cloud) >= _LEAST_POINTS
            and layout.resting_on(region)
            and size_m[2] > _LEAST_HEIGHT_M
            and size_m.max() < _LARGEST_M
            and np.linalg.norm(centre_m) > _BASE_M
            and depth_inside(self._area_m, centre_m) > 0
            and not _is_covered(centre_m, top_m - _BOARD_M, layout.surface_below(region), layout)
        )


def _is_covered(spot_m: Array, height_m: float, own: Surface | None, layout: Layout) -> bool:
    """Whether a board is over it, so that no hand can come down there."""
    return any(one is not own and one.covers(spot_m) and one.level_m > height_m for one in layout.surfaces)


def _whole(region: Region, exemplars: Sequence[Exemplar], layout: Layout, taken: Collection[int]) -> Region:
    """With its leaves or its handle: what touches it, in colours and up to a size that the demos show."""
    most_m = _LARGER * max(one.region.circle[1] for one in exemplars)
    for part in layout.parts:
        if (
            part.core not in taken
            and not region.bears(part)
            and (whole := _joined([region, part])).circle[1] < most_m
            and region.cloud.tree.query(part.points_m)[0].min() < 2 * _WALL_M
            and max(colours_of(part) @ one.look.colours for one in exemplars) > _OWN_COLOURS
        ):
            region = whole
    return region


def _gathered(layout: Layout, named: Mapping[str, Region]) -> list[Region]:
    """The named things and then the others, each with the parts that belong to it."""
    things, taken = list(named.values()), set[int]().union(*(one.parts for one in named.values()))
    for part in sorted(layout.parts, key=lambda part: -len(part.cloud)):
        if part.core in taken:
            continue
        attached = layout.readings(part)[0].parts - taken
        own = [
            one
            for one in layout.parts
            if one.core in attached - {part.core}
            and (len(one.cloud) < _NEIGHBOUR_SHARE * len(part.cloud) or layout.owner_of(one).core != one.core)
        ]
        taken |= (whole := _joined([part, *own])).parts
        if (row := next((row for row, one in enumerate(things) if _is_wall(whole, one)), None)) is None:
            things.append(whole)
        else:
            things[row] = _joined([things[row], whole])
    return things


def _is_wall(part: Region, thing: Region) -> bool:
    """The inside of a container may show as a part of its own, which reaches its outline and is no higher."""
    depths_m = depth_inside(outline(thing.points_m), part.points_m)
    (low_m, high_m), (bottom_m, top_m) = part.heights_m, thing.heights_m
    is_within = np.median(depths_m) > -_WALL_M and low_m > bottom_m - _BOARD_M and high_m < top_m + _WALL_M
    is_alike = colours_of(part) @ colours_of(thing) > _SAME_COLOURS
    return bool(is_within and (np.median(depths_m) < _WALL_M or (is_alike and depths_m.min() < 2 * _WALL_M)))


def _joined(regions: Sequence[Region]) -> Region:
    parts = frozenset[int]().union(*(one.parts for one in regions))
    return Region(join([one.cloud for one in regions]), regions[0].core, parts, regions[0].free_space)


def _item(name: str, region: Region, layout: Layout, place: str) -> Item:
    load_m = layout.cloud.points_m[layout.load_of(region)]
    return Item(name, region.points_m, load_m, place, layout.foot_m(region))


def _words_of(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", text.casefold()) if word not in ("a", "an", "the")]

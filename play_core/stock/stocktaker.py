"""Finds the loose things near where the demos work: by the demos' names for them, or else by depth alone."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from play_core.errors import CameraFault
from play_core.geometry.points import depth_inside
from play_core.geometry.poses import Array
from play_core.perception.fact_reader import sight_things
from play_core.perception.layout import Layout, Region
from play_core.perception.perceiver import Perceiver
from play_core.perception.placement import matching_surface
from play_core.perception.spreading import area_around
from play_core.perception.surfaces import Surface
from play_core.sensing import Observation
from play_core.settings import Settings
from play_core.stock.gathering import BOARD_M, completed, gathered, opening_of, piled
from play_core.stock.inventory import Inventory, Item
from play_core.stock.roster import COLOURS, Roster, colour_of
from play_core.stock.words import Words

_LEAST_POINTS, _LEAST_HEIGHT_M, _LARGEST_M = 60, 0.012, 0.3
_BASE_M = 0.2
_HEADROOM_M, _LEVELS_M = 0.02, 0.15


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
        colours = {*words} & {*COLOURS}
        favoured = [name for name, one in regions.items() if colours and colour_of(one) in colours]
        name = self._words.choose(" ".join(words), regions, scene, favoured)
        # The colour must not carry the choice alone: a blue bowl is no "blue mug".
        noun = " ".join(word for word in words if word not in (*colours, "one", "object", "item"))
        if name and colours and noun:
            return self._words.choose(noun, {name: regions[name]}, scene, ())
        return name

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
            name: completed(one.region, vocabulary.exemplars[name], layout, taken)
            for name, one in sightings.items()
            if name not in surfaces
        }
        things = gathered(layout, named)
        named = dict(zip(named, things, strict=False))
        others = [one for one in things[len(named) :] if self._is_in_reach(one, layout)]
        others = [one for one in piled(layout, others, self._roster.knows_apart) if _is_loose(one, layout)]
        nouns = ["container" if opening_of(one) else "thing" for one in others]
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

    def _is_in_reach(self, region: Region, layout: Layout) -> bool:
        """Neither the robot, nor a part of the furniture or a thing beneath it."""
        centre_m, top_m = region.circle[0], region.heights_m[1]
        return bool(
            np.linalg.norm(centre_m) > _BASE_M
            and depth_inside(self._area_m, centre_m) > 0
            and not _is_covered(centre_m, top_m - BOARD_M, layout.surface_below(region), layout)
        )


def _is_loose(region: Region, layout: Layout) -> bool:
    size_m = layout.size_m(region)
    return bool(
        len(region.cloud) >= _LEAST_POINTS
        and layout.resting_on(region)
        and size_m[2] > _LEAST_HEIGHT_M
        and size_m.max() < _LARGEST_M
    )


def _is_covered(spot_m: Array, height_m: float, own: Surface | None, layout: Layout) -> bool:
    """Whether a board is over it, so that no hand can come down there."""
    return any(one is not own and one.covers(spot_m) and one.level_m > height_m for one in layout.surfaces)


def _item(name: str, region: Region, layout: Layout, place: str) -> Item:
    load_m = layout.cloud.points_m[layout.load_of(region)]
    return Item(name, region.points_m, load_m, place, layout.foot_m(region))


def _words_of(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", text.casefold()) if word not in ("a", "an", "the")]

"""Finds which of the tasks' things are out of place, and how."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from play_core.geometry.points import depth_inside, outline
from play_core.geometry.poses import Array, invert, make_pose, transform
from play_core.perception.exemplar import Exemplar
from play_core.perception.fact_reader import UPRIGHT_RAD, read_facts, sight_things
from play_core.perception.layout import Region
from play_core.perception.looks import colours_of
from play_core.perception.placement import matching_surface
from play_core.perception.registration import Fit, is_round, register, register_tipped
from play_core.perception.scene import Scene
from play_core.perception.settings import PerceptionSettings
from play_core.perception.spreading import area_around
from play_core.perception.surfaces import Surface
from play_core.perception.vocabulary import Vocabulary

_STRAYED_IN_REACH_M, _STRAYED_ASIDE_M = 0.1, 0.25
_CROWDED_M = 0.03
# Anything smaller is taken for a piece of the thing itself.
_LEAST_NEIGHBOUR_SHARE = 0.3
# What has tipped looks unlike itself, and is known by its colours, its length and the fit of its shape.
_SAME_COLOURS = 0.7
_LENGTH_RATIOS = (0.7, 1.35)
_SURE_FIT_M, _TIPPED_GAIN = 0.0006, 0.6
_OWN_M = 0.008


@dataclass(frozen=True, eq=False)
class Load:
    """A thing to carry to `aim_m` on `surface`.

    Attributes:
        body: The part of `region` to take hold of.
        upright: The motion that sets it the right way up, where it is.
        foot_m: The height of its underside after that.
    """

    region: Region
    body: Region
    upright: Array
    foot_m: float
    surface: Surface
    aim_m: Array


@dataclass(frozen=True, eq=False)
class Disorder:
    """`remedy` is what the arm would do with one of `loads`, best first, and `chore` what a person would."""

    thing: str
    chore: str
    remedy: str = ""
    loads: tuple[Load, ...] = ()


class _Home(NamedTuple):
    where: str
    surface: Surface
    middle_m: Array


def find_disorder(
    vocabulary: Vocabulary, scene: Scene, settings: PerceptionSettings, stuck: Collection[str]
) -> list[Disorder]:
    """A thing that is in one of its places is left alone, unless it is `stuck` or next to one that is."""
    return list(_Survey(vocabulary, scene, settings).disorder(stuck))


class _Survey:
    def __init__(self, vocabulary: Vocabulary, scene: Scene, settings: PerceptionSettings) -> None:
        self._vocabulary, self._scene, self._layout, self._settings = (
            vocabulary,
            scene,
            scene.layout,
            settings,
        )
        self._sightings = sight_things(vocabulary, scene, settings.least_likeness)
        self._holding = {
            fact.thing: fact for fact, truth in read_facts(vocabulary, scene, settings).items() if truth
        }

    def disorder(self, stuck: Collection[str]) -> Iterator[Disorder]:
        words = self._vocabulary
        things = [
            name for name, shown in words.exemplars.items() if len(shown) > len(words.surfaces.get(name, ()))
        ]
        # A tipped container comes first, since it may be what hides or pins the others.
        for name in sorted(things, key=lambda name: not self._is_container(name)):
            if found := self._of(name, stuck):
                yield found

    def _of(self, name: str, stuck: Collection[str]) -> Disorder | None:
        sighting, fact = self._sightings.get(name), self._holding.get(name)
        if sighting is None:
            return self._of_unseen(name)
        region = sighting.region
        if fact and name not in stuck:
            others = [
                one for one in stuck if one in self._sightings and self._holding.get(one) != (one, name)
            ]
            if any(
                _is_near(region, self._sightings[one].region.points_m) for one in others if one != fact.place
            ):
                return self._moving(name, region, "is in the way", "move it clear")
            return None
        if tipped := self._of_tipped(name, sighting.exemplar, region, self._fit(sighting.exemplar, region)):
            return tipped
        if not any(one.thing == name for one in self._vocabulary.facts):
            return None
        if fact is None:
            return self._moving(name, region, "is in none of its places", "put it down")
        if fact.place in self._sightings:
            return self._moving(name, region, f"lies awkwardly in the {fact.place}", "take it out")
        spots_m = self._vocabulary.spots_m.get(fact)
        if spots_m and _has_strayed(region.circle[0], np.array(spots_m)[:, :2]):
            return self._moving(name, region, "has strayed", "bring it back")
        whole, foot_m = self._whole(name, region), self._layout.foot_m(region)
        if any(
            _is_near(whole, part.points_m)
            for part in self._layout.parts
            if part.core not in whole.parts
            and len(part.cloud) > _LEAST_NEIGHBOUR_SHARE * len(whole.cloud)
            and part.heights_m[1] > foot_m + _OWN_M
            and not whole.bears(part)
        ):
            return self._moving(name, region, "is too close to something else", "move it clear")
        return None

    def _of_unseen(self, name: str) -> Disorder:
        exemplar = max(self._vocabulary.exemplars[name], key=lambda one: len(one.region.cloud))
        known = {one.region.core for one in self._sightings.values()}
        alike = [
            region
            for region in self._layout.regions
            if region.core not in known
            and colours_of(region) @ exemplar.look.colours > _SAME_COLOURS
            and _LENGTH_RATIOS[0] < _length_m(region) / _length_m(exemplar.region) < _LENGTH_RATIOS[1]
        ]
        fits = [(self._fit(exemplar, one), one) for one in sorted(alike, key=lambda one: -len(one.cloud))[:3]]
        fit, region = min(fits, key=lambda one: one[0].error_m, default=(None, None))
        if fit and region and (tipped := self._of_tipped(name, exemplar, region, fit)):
            return tipped
        if fit and region and fit.error_m <= self._settings.most_fit_error_m:
            return self._moving(name, region, "is in none of its places", "put it down")
        return Disorder(name, f"no camera sees the {name}: find it, and put it {self._where(name, None)}")

    def _fit(self, exemplar: Exemplar, region: Region) -> Fit:
        level = register(exemplar.region, region, is_round=is_round(exemplar.symmetries))
        if level.error_m < _SURE_FIT_M:
            return level
        tipped = register_tipped(exemplar.region, region, is_round=is_round(exemplar.symmetries))
        return tipped if tipped.error_m < _TIPPED_GAIN * level.error_m else level

    def _of_tipped(self, name: str, exemplar: Exemplar, region: Region, fit: Fit) -> Disorder | None:
        """None if it stands as in the demos, or may be carried as it lies."""
        chore = (
            f"the {name}{_at(region)} has tipped over: set it the right way up {self._where(name, region)}"
        )
        if fit.error_m > self._settings.most_fit_error_m:
            return Disorder(name, chore) if self._is_container(name) else None
        if fit.scene_from_demo[2, 2] > np.cos(UPRIGHT_RAD):
            return None
        return Disorder(
            name, chore, f"setting the {name} upright", self._loads(name, *_righted(exemplar, region, fit))
        )

    def _moving(self, name: str, region: Region, trouble: str, fix: str) -> Disorder:
        # Its underside does not show, and it is no thinner than in the demos.
        thinnest_m = min(one.size_m.min() for one in self._vocabulary.exemplars[name])
        foot_m = min(region.heights_m[0], region.heights_m[1] - thinnest_m)
        if isinstance(self._layout.resting_on(region), Surface):
            foot_m = self._layout.foot_m(region)
        return Disorder(
            name,
            f"the {name}{_at(region)} {trouble}: {fix}, {self._where(name, region)}",
            f"moving the {name}, which {trouble}",
            # What no demo moves may be fixed, heavy or meant to be there.
            self._loads(name, self._whole(name, region), np.eye(4), foot_m) if self._spots_m(name) else (),
        )

    def _whole(self, name: str, region: Region) -> Region:
        """With its leaves or its handle, unless that reading takes in another of the things."""
        whole = self._layout.readings(region)[0]
        is_shared = any(
            one.region.core in whole.parts for other, one in self._sightings.items() if other != name
        )
        return region if is_shared else whole

    def _loads(self, name: str, region: Region, upright: Array, foot_m: float) -> tuple[Load, ...]:
        # Leaves are no hold, and a container's rim may be a part of its own.
        body = region if self._is_container(name) or not region.parts else self._layout.readings(region)[-1]
        homes = self._homes(name, region)
        return tuple(Load(region, body, upright, foot_m, home.surface, home.middle_m) for home in homes)

    def _homes(self, name: str, region: Region | None) -> list[_Home]:
        """The surfaces that the demos have it on: first the one that it is over, and then the largest."""
        homes = [
            _Home(f"on the {place} ", surface, np.mean(spots_m, axis=0)[:2])
            for place, spots_m in self._spots_m(name).items()
            for shown in self._vocabulary.surfaces.get(place, [])[:1]
            if (surface := matching_surface(shown, self._layout))
        ]
        if not self._spots_m(name):
            first = self._vocabulary.exemplars[name][0].region
            if surface := self._layout.surface_below(first):
                homes.append(_Home("", surface, first.circle[0]))
        below = region and self._layout.surface_below(region)
        return sorted(homes, key=lambda home: (home.surface is not below, -home.surface.area_m2))

    def _spots_m(self, name: str) -> dict[str, list[Array]]:
        """By place. There are none for a thing that no demo moves."""
        spots_m = self._vocabulary.spots_m
        return {fact.place: spots_m[fact] for fact in spots_m if fact.thing == name and spots_m[fact]}

    def _where(self, name: str, region: Region | None) -> str:
        for where, _, (x_m, y_m) in self._homes(name, region):
            return f"{where}near x {x_m:.2f} m, y {y_m:.2f} m, with room around it"
        return "where the demos have it"

    def _is_container(self, name: str) -> bool:
        return any(fact.place == name for fact in self._vocabulary.facts)


def _righted(exemplar: Exemplar, region: Region, fit: Fit) -> tuple[Region, Array, float]:
    """The region less what it leans on, the motion that stands it as in the demo, and its foot's height."""
    shown, demo_from_scene = exemplar.region, invert(fit.scene_from_demo)
    foot_m, points_m = shown.heights_m[1] - exemplar.size_m[2], transform(demo_from_scene, region.points_m)
    is_own = depth_inside(outline(shown.points_m), points_m) > -_OWN_M
    is_own &= (points_m[:, 2] > foot_m - _OWN_M / 2) & (points_m[:, 2] < shown.heights_m[1] + _OWN_M)
    middle_m = shown.points_m.mean(axis=0)
    shift_m = transform(fit.scene_from_demo, middle_m) - middle_m
    own = Region(region.cloud[is_own], region.core, frozenset(), region.free_space)
    return own, make_pose(shift_m) @ demo_from_scene, float(foot_m + shift_m[2])


def _has_strayed(spot_m: Array, shown_m: Array) -> bool:
    """An arm swings round freely, so what counts most is how far from the base it is."""
    reach_m, reaches_m = np.linalg.norm(spot_m), np.linalg.norm(shown_m, axis=1)
    is_in_reach = reaches_m.min() - _STRAYED_IN_REACH_M < reach_m < reaches_m.max() + _STRAYED_IN_REACH_M
    return not (is_in_reach and depth_inside(area_around(shown_m, _STRAYED_ASIDE_M), spot_m) > 0)


def _is_near(region: Region, points_m: Array) -> bool:
    distances_m = region.cloud.tree.query(points_m, distance_upper_bound=_CROWDED_M)[0]
    # A few are stray points of its own.
    return bool(np.isfinite(distances_m).sum() > 10)


def _length_m(region: Region) -> float:
    """Along its longest axis, however it lies."""
    offsets_m = region.points_m - region.points_m.mean(axis=0)
    return float(np.ptp(offsets_m @ np.linalg.eigh(offsets_m.T @ offsets_m)[1][:, -1]))


def _at(region: Region) -> str:
    return " at x {:.2f} m, y {:.2f} m".format(*region.circle[0])

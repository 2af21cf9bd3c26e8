"""An observation as perception reads it, and the search in it for a thing seen before."""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from play_core.geometry.poses import Array, turn_about
from play_core.perception.backbone import Backbone
from play_core.perception.exemplar import Exemplar, Footing, Sighting, Sort
from play_core.perception.layout import Layout, Region
from play_core.perception.looks import Look, colours_of, describe, likeness, most_likeness
from play_core.perception.registration import symmetries_of
from play_core.perception.surfaces import Surface
from play_core.sensing import Observation

# Sizes are compared as log ratios, padded so that a few millimetres on a thin side do not count.
_SIZE_PADDING_M = 0.02
_MOST_SIZE_MISMATCH = float(np.log(1.6))
_SIZE_PENALTY = 0.2


class Scene:
    """An observation with depth. Regions are described by the backbone only when asked about, and once."""

    def __init__(self, observation: Observation, backbone: Backbone, reach_m: float) -> None:
        self.layout = Layout(observation, reach_m)
        self._observation = observation
        self._backbone = backbone
        self._looks: dict[Region, Look] = {}
        self._sizes_m: dict[Region, Array] = {}
        self._colours = cache(colours_of)

    def look(self, region: Region) -> Look:
        if region not in self._looks:
            self._looks[region] = describe(self._backbone, region, self._observation)
        return self._looks[region]

    def size_m(self, region: Region) -> Array:
        if region not in self._sizes_m:
            self._sizes_m[region] = self.layout.size_m(region)
        return self._sizes_m[region]

    def footing(self, region: Region) -> Footing | None:
        support, centre_m = self.layout.resting_on(region), region.circle[0]
        if isinstance(support, Surface):
            return Footing(np.append(centre_m, support.height_at(centre_m)), is_surface=True)
        return (
            None if support is None else Footing(np.append(centre_m, support.heights_m[0]), is_surface=False)
        )

    def exemplar(self, region: Region, sort: Sort = "thing", focus_m: Array | None = None) -> Exemplar:
        if sort == "mark":
            symmetries = turn_about(region.points_m.mean(axis=0), [0.0, np.pi])
        else:
            symmetries = symmetries_of(region, focus_m)
        return Exemplar(
            region, sort, self.look(region), self.size_m(region), self.footing(region), symmetries, focus_m
        )

    def exemplars(self, region: Region, focus_m: Array | None = None) -> tuple[Exemplar, ...]:
        """Each reading of a loose thing, to look for in other scenes."""
        return tuple(self.exemplar(reading, "thing", focus_m) for reading in self.layout.readings(region))

    def candidates(self, sort: Sort) -> list[Region]:
        if sort == "mark":
            return self.layout.marks
        return self.layout.regions + (self.layout.assemblies if sort == "assembly" else [])

    def sightings(
        self, exemplars: Sequence[Exemplar], taken: Collection[int] = (), within: float = 0.0
    ) -> list[Sighting]:
        """The region most like any of the exemplars, however little, and those `within` that of it.

        Regions of quite another size are left out, and so are those that include a part in `taken`.
        """
        hopes = []
        for exemplar in exemplars:
            for region in self.candidates(exemplar.sort):
                mismatch = size_mismatch(self.size_m(region), exemplar.size_m)
                if mismatch.max() < _MOST_SIZE_MISMATCH and region.parts.isdisjoint(taken):
                    penalty = _SIZE_PENALTY * mismatch.mean()
                    most = most_likeness(self._colours(region), exemplar.look) - penalty
                    hopes.append((most, penalty, region, exemplar))
        found: list[Sighting] = []
        # The backbone is slow, and is spared the regions whose colour and size already rule them out.
        for most, penalty, region, exemplar in sorted(hopes, key=lambda hope: -hope[0]):
            if not found or _is_rival(most, region, found[0], within):
                found.append(Sighting(region, exemplar, likeness(self.look(region), exemplar.look) - penalty))
                found.sort(key=lambda sighting: -sighting.likeness)
        return [one for one in found if _is_rival(one.likeness, one.region, found[0], within)]

    def search(self, exemplars: Sequence[Exemplar], taken: Collection[int] = ()) -> Sighting | None:
        return next(iter(self.sightings(exemplars, taken)), None)


def _is_rival(score: float, region: Region, best: Sighting, within: float) -> bool:
    """Another reading of the same thing is a rival, whenever any are wanted."""
    return score >= best.likeness - within or (within > 0 and not region.parts.isdisjoint(best.region.parts))


def size_mismatch(a_m: Array, b_m: Array) -> Array:
    return np.asarray(np.abs(np.log((a_m + _SIZE_PADDING_M) / (b_m + _SIZE_PADDING_M))))

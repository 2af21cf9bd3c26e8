"""An observation as perception reads it, and the search in it for a thing seen before."""

from collections.abc import Collection, Sequence

import numpy as np

from play_core.geometry.poses import Array, turn_about
from play_core.perception.backbone import Backbone
from play_core.perception.exemplar import Exemplar, Footing, Sighting, Sort
from play_core.perception.layout import Layout, Region
from play_core.perception.looks import Look, describe, likeness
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

    def sightings(self, exemplars: Sequence[Exemplar], taken: Collection[int] = ()) -> list[Sighting]:
        """The regions of about the size of any of the exemplars, the most alike first, however little.

        Regions that include a part in `taken` are something else already, and are left out.
        """
        found = []
        for exemplar in exemplars:
            for region in self.candidates(exemplar.sort):
                mismatch = size_mismatch(self.size_m(region), exemplar.size_m)
                if mismatch.max() < _MOST_SIZE_MISMATCH and region.parts.isdisjoint(taken):
                    score = likeness(self.look(region), exemplar.look) - _SIZE_PENALTY * mismatch.mean()
                    found.append(Sighting(region, exemplar, score))
        return sorted(found, key=lambda sighting: -sighting.likeness)

    def search(self, exemplars: Sequence[Exemplar], taken: Collection[int] = ()) -> Sighting | None:
        return next(iter(self.sightings(exemplars, taken)), None)


def size_mismatch(a_m: Array, b_m: Array) -> Array:
    return np.asarray(np.abs(np.log((a_m + _SIZE_PADDING_M) / (b_m + _SIZE_PADDING_M))))

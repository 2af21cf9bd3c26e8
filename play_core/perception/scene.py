"""An observation as perception reads it, and the search in it for a thing seen before."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone
from play_core.perception.layout import Layout, Region
from play_core.perception.looks import Look, describe, likeness
from play_core.perception.registration import symmetries_of
from play_core.perception.surfaces import Surface
from play_core.sensing import Observation

# Sizes are compared as log ratios, padded so that a few millimetres on a thin side do not count.
_SIZE_PADDING_M = 0.02
_MOST_SIZE_MISMATCH = float(np.log(1.6))
_SIZE_PENALTY = 0.2


@dataclass(frozen=True, eq=False)
class Footing:
    """The point below a thing's middle, on the surface that it stands on or its container's bottom."""

    point_m: Array
    is_surface: bool


@dataclass(frozen=True, eq=False)
class Exemplar:
    """A region as a demo shows it, small enough to keep.

    `size_m` is its length, width and height.
    """

    region: Region
    look: Look
    size_m: Array
    footing: Footing | None

    @cached_property
    def symmetries(self) -> Array:
        return symmetries_of(self.region)


@dataclass(frozen=True, eq=False)
class Sighting:
    """A region of a scene, the exemplar that it is most like, and how alike they are, from 0 to 1."""

    region: Region
    exemplar: Exemplar
    likeness: float


class Scene:
    """An observation with depth. Regions are described by the backbone only when asked about."""

    def __init__(self, observation: Observation, backbone: Backbone, reach_m: float) -> None:
        self.layout = Layout(observation, reach_m)
        self._observation = observation
        self._backbone = backbone
        self._looks: dict[Region, Look] = {}
        self._sizes_m = {
            region: np.array([*region.sides_m, region.heights_m[1] - self.layout.foot_m(region)])
            for region in self.layout.regions
        }

    def footing(self, region: Region) -> Footing | None:
        support, centre_m = self.layout.resting_on(region), region.circle[0]
        if isinstance(support, Surface):
            return Footing(np.append(centre_m, support.height_at(centre_m)), is_surface=True)
        return (
            None if support is None else Footing(np.append(centre_m, support.heights_m[0]), is_surface=False)
        )

    def exemplars(self, region: Region) -> tuple[Exemplar, ...]:
        """Each reading of a region, to look for in other scenes."""
        return tuple(
            Exemplar(reading, self._look(reading), self._sizes_m[reading], self.footing(reading))
            for reading in self.layout.readings(region)
        )

    def search(self, exemplars: Sequence[Exemplar], taken: Collection[int] = ()) -> Sighting | None:
        """The region most like any of the exemplars, however little, among those of about their size.

        Regions that include a part in `taken` are something else already, and are left out.
        """
        sightings = []
        for region, size_m in self._sizes_m.items():
            for exemplar in exemplars if region.parts.isdisjoint(taken) else ():
                mismatch = np.abs(np.log((size_m + _SIZE_PADDING_M) / (exemplar.size_m + _SIZE_PADDING_M)))
                if mismatch.max() < _MOST_SIZE_MISMATCH:
                    score = likeness(self._look(region), exemplar.look) - _SIZE_PENALTY * mismatch.mean()
                    sightings.append(Sighting(region, exemplar, score))
        return max(sightings, key=lambda sighting: sighting.likeness, default=None)

    def _look(self, region: Region) -> Look:
        if region not in self._looks:
            self._looks[region] = describe(self._backbone, region, self._observation)
        return self._looks[region]

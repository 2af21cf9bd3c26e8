"""What a demo's contacts can relate to. `study.py` works out which, and `region_locator.py` finds them."""

from dataclasses import dataclass, field

import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.exemplar import Exemplar
from play_core.perception.placement import Placement
from play_core.perception.surfaces import Surface


@dataclass(frozen=True, eq=False)
class Grasp:
    """Picks a thing up. `load_m` is what goes along, contents included."""

    exemplars: tuple[Exemplar, ...]
    load_m: Array


@dataclass(frozen=True, eq=False)
class AtRegion:
    """Works on a region that stays where it is: puts a load in it, wipes it, or pulls its handle.

    The exemplars are ever smaller readings of it. If a load is let go there, `landing_m` is the point under
    its bulk, and `centring_m` the shift that centres it in a tight fit.
    """

    exemplars: tuple[Exemplar, ...]
    landing_m: Array | None = None
    centring_m: Array = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True, eq=False)
class OnSurface:
    """Sets a load down wherever there is room."""

    placement: Placement


@dataclass(frozen=True, eq=False)
class InPlace:
    """Stays where the demo had it: on a bare surface or, with none, in the air."""

    surface: Surface | None = None


@dataclass(frozen=True)
class Follows:
    """Relates to something that an earlier contact has found or placed."""

    contact: int


Relation = Grasp | AtRegion | OnSurface | InPlace | Follows


@dataclass(frozen=True, eq=False)
class Study:
    """A relation for each contact of a demo: its waypoints, and those of its visits that have an object."""

    visits: tuple[tuple[int, int], ...]
    relations: tuple[Relation, ...]

"""A region as a demo shows it, small enough to keep."""

from dataclasses import dataclass
from typing import Literal

from play_core.geometry.poses import Array
from play_core.perception.layout import Region
from play_core.perception.looks import Look

Sort = Literal["thing", "assembly", "mark"]
"""A loose thing; all that is joined together, as in a machine or a cabinet; or a mark on a surface."""


@dataclass(frozen=True, eq=False)
class Footing:
    """The point below a thing's middle, on the surface that it stands on or its container's bottom."""

    point_m: Array
    is_surface: bool


@dataclass(frozen=True, eq=False)
class Exemplar:
    """Attributes:
    size_m: Its length, width and height.
    symmetries: The turns (K, 4, 4) that the contact with it cannot tell apart.
    focus_m: Where that contact is, unless it picks the whole thing up.
    """

    region: Region
    sort: Sort
    look: Look
    size_m: Array
    footing: Footing | None
    symmetries: Array
    focus_m: Array | None = None


@dataclass(frozen=True, eq=False)
class Sighting:
    """A region of a scene, an exemplar, and how alike they are, from 0 to 1."""

    region: Region
    exemplar: Exemplar
    likeness: float

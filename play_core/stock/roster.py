"""Names for things that no demo names, which stay with them from view to view."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from matplotlib.colors import XKCD_COLORS, to_rgb
from scipy.optimize import linear_sum_assignment

from play_core.geometry.poses import Array
from play_core.perception.cloud import LAB_WEIGHTS, to_lab
from play_core.perception.layout import Region
from play_core.perception.looks import colours_of

COLOURS = (
    "red",
    "orange",
    "yellow",
    "green",
    "teal",
    "blue",
    "purple",
    "pink",
    "brown",
    "white",
    "grey",
    "black",
)
_SAME_COLOURS = 0.6
# These only decide between things of much the same colours.
_COST_A_METRE, _COST_A_DOUBLING = 0.3, 0.15
_SAME_DOUBLINGS = 0.5


class _Known(NamedTuple):
    colours: Array
    top_m: Array
    radius_m: float


class Roster:
    def __init__(self) -> None:
        self._known: dict[str, _Known] = {}

    def knows_apart(self, first: Region, second: Region) -> bool:
        """Whether each has the colours and the size of a thing of its own that was seen before."""
        firsts, seconds = (
            {name for name, known in self._known.items() if _is_like(known, now)}
            for now in map(_known, (first, second))
        )
        return bool(firsts and seconds) and len(firsts | seconds) > 1

    def call(self, named: Mapping[str, Region], others: Sequence[tuple[Region, str]]) -> dict[str, Region]:
        """Each region by name. Each of `others` comes with a noun, for if it has not been seen before."""
        found, missing = dict(named), [name for name in self._known if name not in named]
        seen = [_known(region) for region, _ in others]
        costs = np.array([[_cost(self._known[name], one) for name in missing] for one in seen])
        pairs = dict(zip(*linear_sum_assignment(costs.reshape(len(seen), len(missing))), strict=True))
        for row, (region, noun) in enumerate(others):
            if row in pairs and self._known[missing[pairs[row]]].colours @ seen[row].colours > _SAME_COLOURS:
                found[missing[pairs[row]]] = region
            else:
                stem = f"{colour_of(region)}_{noun}"
                names = (f"{stem}_{number}".removesuffix("_1") for number in count(1))
                found[next(name for name in names if name not in {*found, *self._known})] = region
        self._known |= {name: _known(region) for name, region in found.items()}
        return found


def colour_of(region: Region) -> str:
    """The word that suits most of its points."""
    shades = [(word, f"xkcd:{shade}{word}") for word in COLOURS for shade in ("", "dark ", "dull ", "light ")]
    words, keys = zip(*(shade for shade in shades if shade[1] in XKCD_COLORS), strict=True)
    lab = to_lab(255 * np.array([to_rgb(key) for key in keys]))
    nearest = np.linalg.norm((region.cloud.lab[:, None] - lab) * LAB_WEIGHTS, axis=2).argmin(axis=1)
    votes = np.array(words)[nearest].tolist()
    return max(COLOURS, key=votes.count)


def _known(region: Region) -> _Known:
    return _Known(colours_of(region), region.top_centre_m, region.circle[1])


def _is_like(before: _Known, now: _Known) -> bool:
    return bool(before.colours @ now.colours > _SAME_COLOURS and _doublings(before, now) < _SAME_DOUBLINGS)


def _doublings(before: _Known, now: _Known) -> float:
    return float(abs(np.log2(before.radius_m / now.radius_m)))


def _cost(before: _Known, now: _Known) -> float:
    moved_m, doublings = np.linalg.norm(before.top_m - now.top_m), _doublings(before, now)
    return float(_COST_A_METRE * moved_m + _COST_A_DOUBLING * doublings - before.colours @ now.colours)

"""Says which parts of a layout make one thing."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from play_core.geometry.points import depth_inside, outline
from play_core.perception.cloud import join
from play_core.perception.exemplar import Exemplar
from play_core.perception.layout import Layout, Region
from play_core.perception.looks import colours_of
from play_core.stock.inventory import Item

BOARD_M = 0.03
# A part that stands by itself, and is this large beside the one that it touches, is another thing.
_NEIGHBOUR_SHARE = 0.35
# A rim may hide this much between two parts of what lies behind it.
_HIDDEN_M = 0.025
_LARGER, _WALL_M, _SAME_COLOURS, _OWN_COLOURS = 1.1, 0.006, 0.7, 0.25


def completed(
    region: Region, exemplars: Sequence[Exemplar], layout: Layout, taken: Collection[int]
) -> Region:
    """With its leaves or its handle: what touches it, in colours and up to a size that the demos show."""
    most_m = _LARGER * max(one.region.circle[1] for one in exemplars)
    for part in layout.parts:
        if (
            part.core not in taken
            and not region.bears(part)
            and (whole := _joined([region, part])).circle[1] < most_m
            and region.cloud.tree.query(part.points_m)[0].min() < _HIDDEN_M
            and max(colours_of(part) @ one.look.colours for one in exemplars) > _OWN_COLOURS
        ):
            region = whole
    return region


def gathered(layout: Layout, named: Mapping[str, Region]) -> list[Region]:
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


def piled(
    layout: Layout, things: Sequence[Region], are_two: Callable[[Region, Region], bool]
) -> list[Region]:
    """With each joined to the one that it stands on, as a cap to its bottle, unless they are known as two.

    To take a stack for one thing drops its top from a height. To take one thing for a stack is worse: its
    foot is driven into whatever it is set down on.
    """
    piles: list[Region] = []
    for upper in sorted(things, key=lambda one: one.heights_m[0]):
        support = layout.support_of(upper)
        core = support.core if isinstance(support, Region) else None
        lower = next((one for one in piles if core in one.parts), None)
        if (
            lower
            and upper.heights_m[0] < lower.heights_m[1] + BOARD_M
            and opening_of(lower) <= upper.sides_m[1]
            and not are_two(lower, upper)
        ):
            piles[piles.index(lower)] = _joined([lower, upper])
        else:
            piles.append(upper)
    return piles


def opening_of(region: Region) -> float:
    return Item("", region.points_m, region.points_m, "", region.heights_m[0]).opening_m


def _is_wall(part: Region, thing: Region) -> bool:
    """The inside of a container may show as a part of its own, which reaches its outline and is no higher."""
    depths_m = depth_inside(outline(thing.points_m), part.points_m)
    (low_m, high_m), (bottom_m, top_m) = part.heights_m, thing.heights_m
    is_within = np.median(depths_m) > -_WALL_M and low_m > bottom_m - BOARD_M and high_m < top_m + _WALL_M
    is_alike = colours_of(part) @ colours_of(thing) > _SAME_COLOURS
    return bool(is_within and (np.median(depths_m) < _WALL_M or (is_alike and depths_m.min() < 2 * _WALL_M)))


def _joined(regions: Sequence[Region]) -> Region:
    parts = frozenset[int]().union(*(one.parts for one in regions))
    return Region(join([one.cloud for one in regions]), regions[0].core, parts, regions[0].free_space)

"""What a program is to bring about, how the cameras tell whether it has, and what makes it hard."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from play_core.facts import Fact, Truth
from play_core.geometry.poses import Array
from play_core.stock.inventory import Inventory

BESIDE_M, AWAY_M = 0.07, 0.09
"""The widest gap between things that are beside each other, and the least between those that are not."""

Relation = Literal["on", "beside", "away"]
Kind = Literal["on_surface", "in", "on_top", "beside", "away"]
Situation = Mapping[str, float]
"""Sizes in metres, by the names of `SCALES_M`."""

THING_SCALES_M = {
    "length": 0.04,
    "width": 0.025,
    "height": 0.05,
    "opening": 0.04,
    "load": 0.08,
    "sunk_in": 0.15,
}
SCALES_M = THING_SCALES_M | {"place_width": 0.05, "place_height": 0.04}
"""How much of each makes a situation another. `sunk_in` is the opening of the container that it is in."""


class Goal(NamedTuple):
    """`on` also means in, for a container. `away` is only ever a means to another goal."""

    thing: str
    relation: Relation
    place: str

    @property
    def fact(self) -> Fact:
        return Fact(self.thing, self.place if self.relation == "on" else f"{self.relation} {self.place}")

    def is_in_view(self, seen: Inventory) -> bool:
        places = {*seen.items, *(seen.surfaces if self.relation == "on" else ())}
        return self.thing in seen.items and self.place in places

    def kind(self, seen: Inventory) -> Kind:
        if self.relation != "on":
            return self.relation
        if self.place not in seen.items:
            return "on_surface"
        return "in" if seen.items[self.place].opening_m else "on_top"

    def words(self, seen: Inventory) -> str:
        word = {"in": "in", "beside": "beside", "away": "away from"}.get(self.kind(seen), "on")
        return f"the {self.thing} {word} the {self.place}".replace("_", " ")

    def holds(self, seen: Inventory) -> Truth:
        if not self.is_in_view(seen):
            return None
        thing, other = seen.items[self.thing], seen.items.get(self.place)
        if self.relation == "on":
            is_perched = other and other.opening_m and thing.footprint.width_m > other.opening_m
            return thing.place == self.place and not is_perched
        assert other
        if self.relation == "away":
            return thing.place != other.place or thing.gap_m(other) > AWAY_M
        return bool(thing.place) and thing.place == other.place and thing.gap_m(other) < BESIDE_M

    def situation(self, seen: Inventory) -> dict[str, float]:
        thing, place = seen.items[self.thing], seen.items.get(self.place) if self.relation == "on" else None
        holder = seen.items.get(thing.place)
        sizes_m = (
            thing.footprint.length_m,
            thing.footprint.width_m,
            thing.height_m,
            thing.opening_m,
            max((seen.items[name].footprint.length_m for name in seen.borne_by(self.thing)), default=0.0),
            holder.opening_m if holder else 0.0,
            place.footprint.width_m if place else 0.0,
            place.height_m if place else 0.0,
        )
        return {name: round(size_m, 3) for name, size_m in zip(SCALES_M, sizes_m, strict=True)}


def open_goals(seen: Inventory, fixed: Collection[str]) -> Iterator[Goal]:
    """All that do not hold yet, but for those that would move or load one of the `fixed` things."""
    for thing in seen.items:
        carried = {thing, *seen.borne_by(thing)}
        others = [name for name in seen.items if name not in carried and name not in fixed]
        goals = [Goal(thing, "on", place) for place in (*seen.surfaces, *others)]
        goals += [Goal(thing, "beside", name) for name in others if seen.items[name].place in seen.surfaces]
        if carried.isdisjoint(fixed):
            yield from (goal for goal in goals if not goal.holds(seen))


def likeness(now: Situation, others: Sequence[Situation], scales_m: Mapping[str, float] = SCALES_M) -> Array:
    """For each, 1 if it is the same, and next to 0 if it is several scales away."""
    gaps = [
        [(now[name] - one.get(name, 0.0)) / scale_m for name, scale_m in scales_m.items()] for one in others
    ]
    return np.asarray(np.exp(-np.square(gaps).reshape(-1, len(scales_m)).sum(axis=1) / 2))

"""What one view shows of the loose things and the surfaces, each with a name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from scipy.spatial import cKDTree

from play_core.geometry.points import enclosing_circle, outline, widest_gap_rad
from play_core.geometry.poses import Array
from play_core.perception.anchors import TURNS
from play_core.perception.surfaces import Surface
from play_core.sensing import Observation

_RIM_M, _LEAST_RIM_M = 0.008, 0.02
_RIM_GAP_RAD = np.radians(120)
_HOLE_SHARE, _STRAY_SHARE = 0.6, 0.03
_FLAT_SHARE, _ROUND_SHARE, _SQUARE_RATIO = 0.7, 0.82, 1.15
_FLOOR_STEP_M, _LEAST_FILLING_POINTS = 0.01, 20


class Footprint(NamedTuple):
    """`yaw_rad` points along its length, to the bulkier end. It looks alike when turned `symmetry` ways."""

    centre_m: Array
    yaw_rad: float
    length_m: float
    width_m: float
    symmetry: int


@dataclass(frozen=True, eq=False)
class Item:
    """Attributes:
    load_m: What goes along when it is lifted.
    place: What it rests on or in, or else empty.
    foot_m: The height of its underside, which no camera sees.
    """

    name: str
    points_m: Array
    load_m: Array
    place: str
    foot_m: float

    @cached_property
    def top_m(self) -> float:
        return float(np.quantile(self.points_m[:, 2], 0.99))

    @property
    def height_m(self) -> float:
        return self.top_m - self.foot_m

    @cached_property
    def opening_m(self) -> float:
        """The diameter of its rim if it is open at the top, and else 0."""
        centre_m, radius_m = enclosing_circle(self._rim_m)
        is_amid = np.linalg.norm(self._rim_m[:, :2] - centre_m, axis=1) < _HOLE_SHARE * radius_m
        is_ring = is_amid.mean() < _STRAY_SHARE and widest_gap_rad(self._rim_m, centre_m) < _RIM_GAP_RAD
        return 2 * radius_m if is_ring and radius_m > _LEAST_RIM_M else 0.0

    @property
    def filled_m(self) -> float:
        """How high a container is seen to be filled, away from its wall."""
        radii_m = np.linalg.norm(self.points_m[:, :2] - self.footprint.centre_m, axis=1)
        heights_m = self.points_m[radii_m < _HOLE_SHARE * self.opening_m / 2, 2] - self.foot_m
        return float(np.quantile(heights_m, 0.9)) if len(heights_m) >= _LEAST_FILLING_POINTS else 0.0

    @property
    def is_flat(self) -> bool:
        """Whether its top is, so that something could stand on it."""
        top_m2, all_m2 = (cv2.contourArea(outline(one)) for one in (self._rim_m, self.points_m))
        return not self.opening_m and top_m2 > _FLAT_SHARE * all_m2

    @cached_property
    def footprint(self) -> Footprint:
        """A container's is its rim, without any handle."""
        hull_m = outline(self._rim_m if self.opening_m else self.points_m)
        centre_m, radius_m = enclosing_circle(hull_m)
        if cv2.contourArea(hull_m) > _ROUND_SHARE * np.pi * radius_m**2:
            return Footprint(centre_m, 0.0, 2 * radius_m, 2 * radius_m, TURNS)
        corners_m = cv2.boxPoints(cv2.minAreaRect(hull_m * 1000)).astype(float) / 1000
        across_m, along_m = sorted(np.diff(corners_m[:3], axis=0), key=lambda side: side @ side)
        centre_m, length_m, width_m = corners_m.mean(axis=0), np.hypot(*along_m), np.hypot(*across_m)
        x_m, y_m = along_m * np.copysign(1, along_m @ (self.points_m[:, :2].mean(axis=0) - centre_m))
        symmetry = 4 if length_m < _SQUARE_RATIO * width_m else 1
        return Footprint(centre_m, float(np.arctan2(y_m, x_m)), float(length_m), float(width_m), symmetry)

    def gap_m(self, other: "Item") -> float:
        """Between the two, seen from above."""
        return float(cKDTree(self.points_m[:, :2]).query(other.points_m[:, :2])[0].min())

    @cached_property
    def _rim_m(self) -> Array:
        return self.points_m[self.points_m[:, 2] > self.top_m - _RIM_M]


@dataclass(frozen=True, eq=False)
class Inventory:
    """Attributes:
    obstacles_m: All that was seen but the surfaces, up to the top of the highest item.
    area_m: The outline, seen from above, within which things may be moved.
    """

    items: Mapping[str, Item]
    surfaces: Mapping[str, Surface]
    obstacles_m: Array
    area_m: Array

    def surface_under(self, name: str) -> str:
        """The surface that has that name, or on which its pile stands; else the largest."""
        for _ in range(len(self.items)):
            name = self.items[name].place if name in self.items else name
        return (
            name if name in self.surfaces else max(self.surfaces, key=lambda one: self.surfaces[one].area_m2)
        )

    def borne_by(self, name: str) -> list[str]:
        """What rests on or in it, and on or in those."""
        found = [name]
        for bearer in found:
            found += [
                one.name for one in self.items.values() if one.place == bearer and one.name not in found
            ]
        return found[1:]

    @cached_property
    def floors_m(self) -> Array:
        """Points all over the surfaces, where hidden too."""
        low_m, high_m = self.area_m.min(axis=0), self.area_m.max(axis=0)
        grid_m = np.mgrid[low_m[0] : high_m[0] : _FLOOR_STEP_M, low_m[1] : high_m[1] : _FLOOR_STEP_M]
        spots_m = grid_m.reshape(2, -1).T
        return np.vstack(
            [
                np.column_stack([spots_m, one.height_at(spots_m)])[one.covers(spots_m)]
                for one in self.surfaces.values()
            ]
        )


class Stock(Protocol):
    """A thing that no demo names keeps the name that it was first given, for as long as this lasts."""

    def take(self, scene: Observation) -> Inventory:
        """Raises CameraFault if it shows no surface."""
        ...

    def ground(self, phrase: str, scene: Observation) -> str:
        """The name of the item or surface that some words mean, or else empty."""
        ...

"""What the hand handles: things of many shapes to play with, and the parts of the two assemblies."""

from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from play_core.dexterity import Assembly

Geom = dict[str, Any]

HAND, TABLE, PART, FIXTURE, BORE, TIP = (1 << bit for bit in range(6))
"""What a geom is, as its `contype`. Its `conaffinity` has those that it meets."""
CHAMFER_M = 0.0015
PEG_M, PEG_LENGTH_M, HOLE_DEPTH_M = 0.03, 0.1, 0.03
GEAR_M, GEAR_HEIGHT_M, SHAFT_M, SHAFT_HEIGHT_M = 0.07, 0.03, 0.02, 0.04

_KINDS = mujoco.mjtGeom
_WIDTHS_M, _HEIGHTS_M, _DENSITIES_KG_M3 = (0.025, 0.08), (0.025, 0.11), (300.0, 1200.0)
_HEAVIEST_KG, _TALLEST = 0.15, 3.5
_FACETS, _SIDES = 24, 48
# Stiff enough that a part which is too large cannot be forced in.
_HARD: Geom = {"priority": 1, "solimp": [0.998, 0.999, 0.001, 0.5, 2.0], "friction": [0.3, 0, 0]}
_ORANGE, _STEEL = (0.95, 0.55, 0.15, 1), (0.45, 0.55, 0.7, 1)


@dataclass(frozen=True, eq=False)
class Part:
    """Its origin is its middle, and it stands along z. A geom with `points_m` is their hull.

    Attributes:
        fixture: What it goes into or onto, about the origin on the table, by `depth_m`.
    """

    geoms: list[Geom]
    height_m: float
    mass_kg: float
    is_round: bool
    fixture: tuple[Geom, ...] = ()
    depth_m: float = 0.0


def cube() -> Part:
    return Part([_solid(type=_KINDS.mjGEOM_BOX, size=[0.025] * 3)], 0.05, 0.07, False)


def random_thing(rng: np.random.Generator) -> Part:
    """A box, a cylinder or a prism, alone or with a smaller one on top."""
    width_m = rng.uniform(*_WIDTHS_M)
    height_m = rng.uniform(_HEIGHTS_M[0], min(_HEIGHTS_M[1], _TALLEST * width_m))
    layers = [(width_m, -height_m / 2, height_m / 2)]
    if rng.random() < 0.3:
        waist_m = height_m * rng.uniform(-0.2, 0.3)
        layers = [
            (width_m, -height_m / 2, waist_m),
            (rng.uniform(_WIDTHS_M[0], width_m), waist_m, height_m / 2),
        ]
    kinds, geoms = rng.choice(["box", "cylinder", "prism"], len(layers), p=[0.4, 0.4, 0.2]), []
    for kind, (own_m, low_m, high_m) in zip(kinds, layers, strict=True):
        middle: Geom = {"pos": [0, 0, (low_m + high_m) / 2]}
        if kind == "box":
            size_m = [0.43 * own_m, 0.43 * own_m * rng.uniform(0.7, 1), (high_m - low_m) / 2]
            geoms.append(_solid(type=_KINDS.mjGEOM_BOX, size=size_m, **middle))
        elif kind == "cylinder":
            geoms.append(
                _solid(type=_KINDS.mjGEOM_CYLINDER, size=[own_m / 2, (high_m - low_m) / 2, 0], **middle)
            )
        else:
            outline = (own_m / 2, low_m), (own_m / 2 * rng.uniform(0.85, 1), high_m)
            geoms.append(_solid(points_m=_turned(outline, int(rng.integers(5, 9)))))
    mass_kg = min(rng.uniform(*_DENSITIES_KG_M3) * 0.7 * width_m**2 * height_m, _HEAVIEST_KG)
    return Part(geoms, height_m, mass_kg, set(kinds) == {"cylinder"})


def assembly(task: Assembly, clearance_m: float) -> Part:
    """The clearance is between the diameters."""
    if task == "peg":
        peg = _solid(points_m=_pin(PEG_M, PEG_LENGTH_M) * (1, 1, -1) + (0, 0, PEG_LENGTH_M / 2))
        wall = _ring(PEG_M + clearance_m, 0.07, HOLE_DEPTH_M, HOLE_DEPTH_M / 2)
        hole = tuple(one | _HARD | {"contype": FIXTURE, "conaffinity": PART, "rgba": _STEEL} for one in wall)
        block = _disc(0.07, HOLE_DEPTH_M) | {"pos": [0, 0, HOLE_DEPTH_M / 2], "conaffinity": HAND, "group": 4}
        return Part([peg], PEG_LENGTH_M, 0.08, True, (*hole, block), HOLE_DEPTH_M)
    # The fingers and the table meet one cylinder, and the shaft meets the ring inside that.
    outside = _solid(**_disc(GEAR_M, GEAR_HEIGHT_M), group=4) | {"contype": 0}
    inside: Geom = {"contype": BORE, "conaffinity": 0, "density": 0, "rgba": _ORANGE}
    bore = [one | inside for one in _ring(SHAFT_M + clearance_m, GEAR_M - 0.008, GEAR_HEIGHT_M, 0.0)]
    teeth = [one | inside | {"contype": 0} for one in _ring(GEAR_M - 0.01, GEAR_M, GEAR_HEIGHT_M, 0.0, 0.5)]
    shaft = _HARD | {"points_m": _pin(SHAFT_M, SHAFT_HEIGHT_M), "conaffinity": BORE | HAND, "rgba": _STEEL}
    return Part([outside, *bore, *teeth], GEAR_HEIGHT_M, 0.12, True, (shaft,), SHAFT_HEIGHT_M)


def _solid(**geom: Any) -> Geom:
    return {"contype": PART, "conaffinity": HAND | TABLE, "rgba": _ORANGE, **geom}


def _disc(width_m: float, height_m: float) -> Geom:
    return {"type": _KINDS.mjGEOM_CYLINDER, "size": [width_m / 2, height_m / 2, 0]}


def _pin(width_m: float, height_m: float) -> Any:
    """Up from the origin, with a chamfer at the top."""
    radius_m = width_m / 2
    return _turned(
        [(radius_m, 0), (radius_m, height_m - CHAMFER_M), (radius_m - CHAMFER_M, height_m)], _SIDES
    )


def _turned(outline: Any, sides: int) -> Any:
    angles_rad = np.arange(sides) * 2 * np.pi / sides
    return np.array(
        [(r_m * np.cos(one), r_m * np.sin(one), z_m) for r_m, z_m in outline for one in angles_rad]
    )


def _ring(inner_m: float, outer_m: float, height_m: float, middle_m: float, fill: float = 1.0) -> list[Geom]:
    """Boxes that touch the inner diameter."""
    size_m = [(outer_m - inner_m) / 4, fill * outer_m / 2 * np.tan(np.pi / _FACETS), height_m / 2]
    radius_m = (outer_m + inner_m) / 4
    return [
        {
            "type": _KINDS.mjGEOM_BOX,
            "size": size_m,
            "pos": [radius_m * np.cos(angle_rad), radius_m * np.sin(angle_rad), middle_m],
            "quat": [np.cos(angle_rad / 2), 0, 0, np.sin(angle_rad / 2)],
        }
        for angle_rad in np.arange(_FACETS) * 2 * np.pi / _FACETS
    ]

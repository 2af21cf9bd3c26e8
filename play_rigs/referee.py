"""Scores facts from a simulator's ground truth. The robot itself never gets to see any of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from play_core.facts import Fact, Truth
from play_core.geometry.poses import Array, invert, position_of, transform
from play_rigs.assets.solids import solid_of
from play_rigs.scene import Scene, Thing

_RESTING_M_S = 0.01
_RESTING_RAD_S = 0.2
_UPRIGHT_RAD = np.radians(10)
_WEIGHT_SHARE = 0.8
_GRAVITY_M_S2 = 9.81
_LEVEL_M = 0.002


@dataclass(frozen=True, eq=False)
class BodyTruth:
    """A thing as it really is. `support_n` is the upward force on it from each neighbour, by name."""

    base_from_body: Array
    speed_m_s: float
    turn_rate_rad_s: float
    support_n: Mapping[str, float]
    touches_robot: bool
    door_rad: float = 0.0


class World(Protocol):
    """What a simulator shows to the referee and the scripted demonstrator, and to nothing else."""

    def truth(self) -> Mapping[str, BodyTruth]:
        """Every thing of the scene, by name."""
        ...

    def arrange(self, poses: Mapping[str, Array]) -> None:
        """Put the arm at home, its fingers open, and those things at `base_from_body`; let all settle."""
        ...


class Referee:
    def __init__(self, scene: Scene, world: World) -> None:
        self._scene = scene
        self._world = world

    def holds(self, fact: Fact) -> Truth:
        """Whether the thing rests directly on or in the place, let go of, and upright if it is a container.

        None unless the scene has a loose thing and a place of those names.
        """
        things, furniture = self._scene.things, self._scene.furniture
        if fact.thing not in things or (fact.place not in things and fact.place not in furniture):
            return None
        return self.fault(fact) is None

    def fault(self, fact: Fact) -> str | None:
        """Why a fact about the scene's own names does not hold, or None if it does."""
        scene, (name, place) = self._scene, fact
        bodies = self._world.truth()
        body, thing = bodies[name], scene.things[name]
        solid = solid_of(thing)
        if fault := unrest(name, body):
            return fault
        if solid.hollow_radius_m is not None and not is_upright(body):
            return f"the {name} is not upright"
        if not is_borne_by(place, body, thing):
            bearers = [other for other, force_n in body.support_n.items() if force_n > 0] or ["floor"]
            return f"the {name} rests on the {' and the '.join(bearers)}, not on the {place} alone"
        centre_m = transform(body.base_from_body, solid.centre_m)
        if place in scene.furniture:
            # A shelf's lower board supports too, but is not its top.
            is_on_top = centre_m[2] > scene.furniture[place].top_m[2] - _LEVEL_M
            return None if is_on_top else f"the {name} is below the top of the {place}"
        is_inside = self._is_inside(centre_m, place, bodies[place])
        return None if is_inside else f"the {name} is not inside an upright {place}"

    def _is_inside(self, centre_m: Array, place: str, container: BodyTruth) -> bool:
        """Whether a point is below the rim of an upright container. Any other place has no inside to miss."""
        solid = solid_of(self._scene.things[place])
        if solid.hollow_radius_m is None:
            return bool(centre_m[2] > position_of(container.base_from_body)[2])
        local_m = transform(invert(container.base_from_body), centre_m)
        within = np.linalg.norm((local_m - solid.centre_m)[:2]) < solid.hollow_radius_m
        return bool(within and local_m[2] < self._scene.things[place].size_m[2] / 2 and is_upright(container))


def is_upright(body: BodyTruth) -> bool:
    return bool(body.base_from_body[2, 2] > np.cos(_UPRIGHT_RAD))


def unrest(name: str, body: BodyTruth) -> str | None:
    """Why the thing does not count as let go of and at rest, or None if it does."""
    if body.touches_robot:
        return f"the robot is touching the {name}"
    if body.speed_m_s > _RESTING_M_S or body.turn_rate_rad_s > _RESTING_RAD_S:
        return f"the {name} is moving"
    return None


def is_borne_by(place: str, body: BodyTruth, thing: Thing) -> bool:
    weight_n = max(thing.mass_kg * _GRAVITY_M_S2, sum(max(force, 0) for force in body.support_n.values()))
    return body.support_n.get(place, 0.0) >= _WEIGHT_SHARE * weight_n

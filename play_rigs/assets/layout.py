"""Random resting poses for a scene's things, clear of one another."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.errors import BadInput
from play_core.geometry.poses import Array, make_pose, position_of
from play_rigs.assets.pieces import WALL_M
from play_rigs.assets.solids import solid_of
from play_rigs.scene import Area, Scene

_GAP_M = 0.03
_TRIES = 50
_SCATTER = 0.2
"""How far from a container's centre a thing may lie, as a share of the container's inner radius."""


def resting_height_m(scene: Scene, name: str, place: str, poses: Mapping[str, Array]) -> float:
    """The height of a thing's origin when it rests on furniture, or in a container at its pose."""
    if place in scene.furniture:
        surface_m = scene.furniture[place].top_m[2]
    else:
        surface_m = poses[place][2, 3] - scene.things[place].size_m[2] / 2 + WALL_M
    return surface_m + scene.things[name].size_m[2] / 2


def free_spot(
    scene: Scene,
    name: str,
    place: str,
    poses: Mapping[str, Array],
    rng: np.random.Generator,
    area: Area | None = None,
) -> Array | None:
    """A position (3,) for a thing on or in `place`, clear of the others in `poses`; None if there is none.

    On furniture, its whole footprint lies within `area`, by default the work area.
    """
    height_m = resting_height_m(scene, name, place, poses)
    if place in scene.things:
        reach_m = _SCATTER * (solid_of(scene.things[place]).hollow_radius_m or 0) * np.sqrt(rng.random())
        angle_rad = rng.uniform(-np.pi, np.pi)
        return np.array(
            [*poses[place][:2, 3] + reach_m * np.array([np.cos(angle_rad), np.sin(angle_rad)]), height_m]
        )
    radius_m = solid_of(scene.things[name]).radius_m
    low_m, high_m = (area or scene.furniture[place].work_area).corners_m
    inset_m = np.minimum(radius_m, (high_m - low_m) / 2)
    spots_m = low_m + inset_m + rng.random((_TRIES, 2)) * (high_m - low_m - 2 * inset_m)
    for other, pose in poses.items():
        if other != name:
            distances_m = np.linalg.norm(spots_m - position_of(pose)[:2], axis=1)
            spots_m = spots_m[distances_m > radius_m + solid_of(scene.things[other]).radius_m + _GAP_M]
    return np.array([*spots_m[0], height_m]) if len(spots_m) else None


def random_layout(
    scene: Scene, rng: np.random.Generator, places: Mapping[str, str] | None = None
) -> dict[str, Array]:
    """`base_from_body` for every thing, at any yaw: in its start area, unless `places` puts it elsewhere."""
    places = {name: thing.starts_on for name, thing in scene.things.items()} | dict(places or {})
    # Containers are placed before what goes into them.
    names = sorted(scene.things, key=lambda name: places[name] in scene.things)
    for _ in range(_TRIES):
        poses: dict[str, Array] = {}
        for name in names:
            area = scene.start_area(name) if places[name] == scene.things[name].starts_on else None
            spot_m = free_spot(scene, name, places[name], poses, rng, area)
            if spot_m is None:
                break
            poses[name] = make_pose(spot_m, Rotation.from_euler("z", rng.uniform(-np.pi, np.pi)))
        else:
            return poses
    raise BadInput(f"scene: things.{name}: finds no free spot on {places[name]}; widen its area")

"""Disturbs an attempt in MuJoCo: slides the thing that the hand is coming for."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from play_core.geometry.poses import Array, position_of
from play_rigs.assets.solids import solid_of
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.scene import Scene, ScriptedTask

PUSH_M, PUSH_DIRECTIONS = 0.05, 24
TRIGGER_RANGE_M = (0.08, 0.25)
_PUSH_S = 0.3
_GAP_M = 0.03


@dataclass(frozen=True, eq=False)
class Push:
    """Slides things by `offset_m` once the fingertips are within `trigger_m` of any of `points_m`."""

    names: list[str]
    offset_m: Array
    trigger_m: float
    points_m: Array


class Pusher:
    """Carries a push out. `share` is how much of it has happened."""

    def __init__(self, rig: MujocoRig, push: Push) -> None:
        self._rig, self._push, self.share = rig, push, 0.0

    def advance(self, seconds: float, tips_m: Array | None) -> None:
        """It can begin only when it is told where the fingertips are."""
        push = self._push
        is_near = tips_m is not None and np.linalg.norm(push.points_m - tips_m, axis=1).min() < push.trigger_m
        if (self.share or is_near) and self.share < 1:
            share = min(seconds / _PUSH_S, 1 - self.share)
            self._rig.slide(push.names, share * push.offset_m)
            self.share += share


def random_push(
    scene: Scene, task: ScriptedTask, poses: Mapping[str, Array], rng: np.random.Generator
) -> Push:
    """Of the task's thing, with any container that it is in, in the freest of some random directions."""
    thing, places = task.gives[0].thing, {fact.thing: fact.place for fact in task.needs}
    base = places[thing] if places.get(thing) in scene.things else thing
    names = list(dict.fromkeys([base, thing]))
    trigger_m = rng.uniform(*TRIGGER_RANGE_M) + solid_of(scene.things[thing]).radius_m
    angles_rad = rng.uniform(-np.pi, np.pi, PUSH_DIRECTIONS)
    offsets_m = PUSH_M * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    ends_m, radius_m = poses[base][:2, 3] + offsets_m, solid_of(scene.things[base]).radius_m
    low_m, high_m = scene.furniture[places.get(base, scene.things[base].starts_on)].work_area.corners_m
    room_m = np.minimum(ends_m - low_m, high_m - ends_m).min(axis=1) - radius_m + _GAP_M
    for name in poses.keys() - set(names):
        gaps_m = np.linalg.norm(ends_m - poses[name][:2, 3], axis=1) - solid_of(scene.things[name]).radius_m
        room_m = np.minimum(room_m, gaps_m - radius_m)
    offset_m = np.append(offsets_m[room_m.clip(max=_GAP_M).argmax()], 0.0)
    return Push(names, offset_m, trigger_m, position_of(poses[thing])[None])

"""Disturbs an attempt in MuJoCo: slides the thing that the hand is coming for."""

from collections.abc import Mapping

import numpy as np

from play_core.geometry.poses import Array, position_of
from play_core.sensing import ArmState
from play_rigs.assets.solids import solid_of
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.scene import Scene, ScriptedTask

PUSH_M, _PUSH_S = 0.05, 0.3
_TRIGGERS_M = (0.08, 0.25)
_DIRECTIONS = 24
_GAP_M = 0.03


class Pusher:
    """Call it with each of the arm's states. What is in a container goes with it.

    It begins at a random distance of the fingertips from the thing, in the freest of some random directions.
    """

    def __init__(
        self,
        rig: MujocoRig,
        scene: Scene,
        task: ScriptedTask,
        poses: Mapping[str, Array],
        rng: np.random.Generator,
    ) -> None:
        thing, places = task.gives[0].thing, {fact.thing: fact.place for fact in task.needs}
        base = places[thing] if places.get(thing) in scene.things else thing
        self._rig, self._names = rig, list(dict.fromkeys([base, thing]))
        self._at_m, self._radius_m = position_of(poses[thing]), solid_of(scene.things[thing]).radius_m
        self._trigger_m = rng.uniform(*_TRIGGERS_M)
        angles_rad = rng.uniform(-np.pi, np.pi, _DIRECTIONS)
        offsets_m = PUSH_M * np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
        ends_m, radius_m = poses[base][:2, 3] + offsets_m, solid_of(scene.things[base]).radius_m
        low_m, high_m = scene.furniture[places.get(base, scene.things[base].starts_on)].work_area.corners_m
        room_m = np.minimum(ends_m - low_m, high_m - ends_m).min(axis=1) - radius_m + _GAP_M
        for name in poses.keys() - set(self._names):
            gaps_m = (
                np.linalg.norm(ends_m - poses[name][:2, 3], axis=1) - solid_of(scene.things[name]).radius_m
            )
            room_m = np.minimum(room_m, gaps_m - radius_m)
        self._offset_m = np.append(offsets_m[room_m.clip(max=_GAP_M).argmax()], 0.0)
        self._began_s: float | None = None
        self.share = 0.0

    def __call__(self, state: ArmState) -> None:
        gap_m = np.linalg.norm(position_of(state.base_from_tcp) - self._at_m) - self._radius_m
        if self._began_s is None and gap_m < self._trigger_m:
            self._began_s = state.stamp_s
        if self._began_s is not None and self.share < 1:
            before, self.share = self.share, min((state.stamp_s - self._began_s) / _PUSH_S, 1.0)
            self._rig.slide(self._names, (self.share - before) * self._offset_m)

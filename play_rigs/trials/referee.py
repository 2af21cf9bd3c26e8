"""Scores a trial from the simulator's truth, and says why it failed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from play_core.facts import Fact
from play_core.geometry.poses import angle_between, invert, position_of, transform
from play_rigs.assets.kinds.brewing import bore_radius_m, seat_m
from play_rigs.assets.kinds.hanging import hole_radius_m, hook_m
from play_rigs.referee import BodyTruth, Referee, is_borne_by, is_upright, unrest
from play_rigs.trials.rig import TrialRig
from play_rigs.trials.starts import Start
from play_rigs.trials.tasks import Skill, TrialTask

_WIPED_SHARE = 0.9
_OPEN_RAD = np.radians(45)
_DISPLACED_M, _DISPLACED_RAD = 0.01, np.radians(5)
_PUT_BACK_M = 0.05
_SEATED_M = 0.002
_STILL_HAND_M = 0.002
_SETTLING_STEP_S, _SETTLING_STEPS = 0.25, 8

Bodies = Mapping[str, BodyTruth]


@dataclass(frozen=True)
class Verdict:
    success: bool
    reason: str


class TrialReferee:
    """`pushed` is the start as a disturbance leaves it. With nothing to grasp, only no motion is right."""

    def __init__(self, task: TrialTask, rig: TrialRig, start: Start, pushed: Start | None = None) -> None:
        self._task, self._rig, self._start, self._pushed = task, rig, start, pushed
        self._facts, self._things = Referee(task.scene, rig), task.scene.things

    def verdict(self) -> Verdict:
        """Gives the task's things up to two seconds to come to rest first."""
        task, rig = self._task, self._rig
        if task.grasped not in self._start.poses:
            if rig.farthest_m > _STILL_HAND_M:
                return Verdict(
                    False, f"the hand moved {1000 * rig.farthest_m:.0f} mm, with no {task.grasped} there"
                )
            return Verdict(True, "the arm did not move")
        for _ in range(_SETTLING_STEPS):
            bodies = rig.truth()
            if not any(unrest(name, bodies[name]) for name in task.spots):
                break
            rig.wait(_SETTLING_STEP_S)
        faults: dict[Skill, Callable[[Bodies], str | None]] = {
            "carry": self._carried,
            "wipe": self._wiped,
            "open": self._opened,
            "hang": self._hung,
            "insert": self._seated,
            "pour": self._poured,
        }
        fault = faults[task.skill](rig.truth())
        return Verdict(fault is None, fault or "done")

    def _carried(self, bodies: Bodies) -> str | None:
        return self._facts.fault(Fact(self._task.grasped, self._task.target))

    def _wiped(self, bodies: Bodies) -> str | None:
        share = self._rig.ink.wiped_share if self._rig.ink else 0.0
        if share < _WIPED_SHARE:
            return f"only {share:.0%} of the scribble was wiped"
        return self._put_back(bodies)

    def _poured(self, bodies: Bodies) -> str | None:
        _, contents = self._task.moving_with(self._task.grasped)
        return self._facts.fault(Fact(contents, self._task.target)) or self._put_back(bodies)

    def _put_back(self, bodies: Bodies) -> str | None:
        """Where it began, or where it was pushed to."""
        name = self._task.grasped
        if fault := self._facts.fault(Fact(name, "table")):
            return fault
        away_m = min(
            np.linalg.norm(position_of(bodies[name].base_from_body - start.poses[name]))
            for start in (self._start, self._now())
        )
        return f"the {name} is {1000 * away_m:.0f} mm from its place" if away_m > _PUT_BACK_M else None

    def _now(self) -> Start:
        return self._pushed if self._pushed and self._rig.pushed_share else self._start

    def _opened(self, bodies: Bodies) -> str | None:
        name = self._task.grasped
        body, placed = bodies[name], self._now().poses[name]
        if body.door_rad < _OPEN_RAD:
            return f"the door is only {np.degrees(body.door_rad):.0f}° open"
        moved_m = np.linalg.norm(position_of(body.base_from_body - placed))
        turned_rad = angle_between(body.base_from_body, placed)
        if moved_m > _DISPLACED_M or turned_rad > _DISPLACED_RAD:
            return f"the {name} was displaced by {1000 * moved_m:.0f} mm and {np.degrees(turned_rad):.0f}°"
        return unrest(name, body)

    def _hung(self, bodies: Bodies) -> str | None:
        name, stand = self._task.grasped, self._task.target
        tape, thing = bodies[name], self._things[name]
        hook = transform(
            invert(tape.base_from_body) @ bodies[stand].base_from_body, hook_m(self._things[stand])
        )
        wire_m = np.linspace(hook[:-1], hook[1:], 20).reshape(-1, 3)
        within = np.hypot(wire_m[:, 0], wire_m[:, 2]) < hole_radius_m(thing)
        if not (within & (np.abs(wire_m[:, 1]) < thing.size_m[1] / 2)).any():
            return f"the hook is not through the {name}"
        if not (is_borne_by(stand, tape, thing) and is_upright(bodies[stand])):
            return unrest(name, tape) or f"the {name} does not hang from an upright {stand}"
        return unrest(name, tape)

    def _seated(self, bodies: Bodies) -> str | None:
        name, machine = self._task.grasped, self._task.target
        pod, holder = bodies[name], self._things[machine]
        machine_from_pod = invert(bodies[machine].base_from_body) @ pod.base_from_body
        off_m = transform(machine_from_pod, np.array([0, 0, -self._things[name].size_m[2] / 2])) - seat_m(
            holder
        )
        if (aside_m := np.linalg.norm(off_m[:2])) > bore_radius_m(holder):
            return f"the {name} is {1000 * aside_m:.0f} mm from the holder's centre"
        if not (is_upright(pod) and is_upright(bodies[machine])):
            return f"the {name} is not upright"
        if abs(off_m[2]) > _SEATED_M:
            return f"the {name} is {1000 * off_m[2]:.0f} mm above its seat"
        return unrest(name, pod)

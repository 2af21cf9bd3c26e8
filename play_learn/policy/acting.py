"""Runs a trained network as a policy: it watches the streams, and replaces its chunk while the arm moves."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from play_core.demos.task import Tasks, find_task
from play_core.errors import AnchorNotFound, BadInput
from play_core.geometry.poses import Array, angle_between, position_of, transform
from play_core.motion.chunk import Chunk
from play_core.perception.anchors import Thing
from play_core.policy import Option, Proposal
from play_core.sensing import ArmState, Observation
from play_learn.policy.actions import METRES_A_RADIAN, Action
from play_learn.policy.card import Card
from play_learn.policy.daring import Daring
from play_learn.policy.features import keypoint_features, state_features
from play_learn.policy.lessons import shrunk
from play_learn.policy.network import Network
from play_learn.policy.room import gaps_m
from play_learn.policy.tracking import Tracker

_SAMPLES, _OFFERED_AT_REST, _OFFERED_MOVING = 24, 8, 2
_NEIGHBOURS = 4
_REPLAN_S, _STALE_S = 0.8, 1.5
# The gripper changes only at the end of an action this short. A longer one stops that far from its end.
_FINAL_M, _SHORT_OF_M = 0.09, 0.03
_AHEAD_M, _KNOT_M = 0.4, 0.015
_METRES_A_LOGIT = 0.01
_TOGGLED_M = 0.0015
_CLEAR_M, _CROWDING = 0.02, 3.0
# A load that is let go too high drops a little. One that is too low stops the arm.
_DROP_M = 0.002
_LONGEST_S, _MOST_PUSHES = 40.0, 4
_OUT_OF_BOUNDS = "the policy would take the hand far from anywhere that it went in training"


class Finder(Protocol):
    def find_things(self, scene: Observation) -> Mapping[str, Thing]: ...


@dataclass(frozen=True, eq=False)
class _Plan:
    """`poses` are the option's and then the action's `goal`. `is_final` says that the option ends there."""

    action: Action
    poses: Array
    option: Option
    is_final: bool
    stamp_s: float

    @property
    def goal(self) -> Array:
        return np.asarray(self.poses[-1])


class LearnedPolicy:
    """Implements `Policy` and `Steering`. It serves one arm. With `daring`, it explores."""

    def __init__(
        self,
        card: Card,
        network: Network,
        tasks: Tasks,
        perception: Finder,
        moving_cameras: Collection[str],
        empty_width_m: float,
        daring: Daring | None = None,
    ) -> None:
        self._card, self._network, self._tasks = card, network, tasks
        self._perception, self._moving_cameras, self._empty_m = perception, moving_cameras, empty_width_m
        self._generator, self._daring = torch.Generator(), daring
        self._offered: list[_Plan] = []
        self._running: _Plan | None = None
        self._frames: Observation | None = None

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        wanted, card = find_task(self._tasks, task), self._card
        self._name, self._offered, self._running = demos[0], [], None
        if (number := card.number_of(task, wanted.instruction)) is None:
            return Proposal(rejections={self._name: "it was not trained on this task"})
        if missing := [name for name in card.cameras if name not in scene.views]:
            return Proposal(rejections={self._name: f"it was trained with a camera called {missing[0]}"})
        things = self._perception.find_things(scene) if card.things else {}
        for name in (name for fact in wanted.gives for name in fact):
            if name in card.things and name not in things:
                return Proposal(rejections={self._name: f"the {name} is not in view"})
        self._task, self._tracker = number, Tracker(things, scene, self._moving_cameras)
        self._frames, self._seen = scene, scene
        self._width_m, self._hand, self._leg = np.inf, start, -1
        self._begin_leg(False, scene.stamp_s)
        self._slid, self._pushes = set[str](), 0
        self._generator.manual_seed(self._daring.seed if self._daring else int(scene.digest[:8], 16))
        return self._proposal(start, scene.stamp_s, _OFFERED_AT_REST)

    def see(self, frames: Observation) -> None:
        """The streams' latest. Any thread may call it."""
        self._frames = frames

    def steer(self, taken: int | None, state: ArmState) -> Proposal:
        running, hand, frames = self._take(taken), state.base_from_tcp, self._frames
        self._feel(hand)
        if frames and frames is not self._seen:
            self._seen = frames
            self._slid.update(self._tracker.see({name: view.rgb for name, view in frames.views.items()}))
        if running.is_final:
            # By now it may be the fingers that move it.
            is_early = _apart_m(hand, running.goal) > _SHORT_OF_M / 2
            self._slid = self._slid if is_early else set()
        if not running.is_final and (setback := self._setback(state)):
            return Proposal(setback=setback)
        if frames is None or state.stamp_s - frames.stamp_s > _STALE_S:
            return Proposal(change="the cameras' streams are late")
        if self._slid:
            return Proposal(change=f"the {min(self._slid)} has moved")
        is_near = _apart_m(hand, running.goal) < _FINAL_M - _KNOT_M
        if running.is_final or not (is_near or state.stamp_s - running.stamp_s >= _REPLAN_S - 1e-6):
            return Proposal()
        self._width_m = state.gripper_width_m
        return self._proposal(hand, state.stamp_s, _OFFERED_MOVING)

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        running, change = self._take(taken), ""
        # A chunk may have been broken off, so only the fingers can tell.
        if (
            running.is_final
            and running.action.toggles
            and abs(state.gripper_width_m - self._width_m) > _TOGGLED_M
        ):
            self._begin_leg(not self._grasping, state.stamp_s)
        self._width_m = state.gripper_width_m
        self._feel(state.base_from_tcp)
        if setback := self._setback(state):
            return Proposal(setback=setback)
        if slid := sorted(self._slid):
            change, self._slid, self._running = f"the {slid[0]} has moved", set(), None
            self._pushes += 1
            if self._pushes > _MOST_PUSHES:
                return Proposal(setback=f"the {slid[0]} keeps moving")
            try:
                self._tracker.look(slid, scene, state)
            except AnchorNotFound as error:
                return Proposal(setback=str(error))
        self._frames = self._seen = scene
        options = self._proposal(state.base_from_tcp, state.stamp_s, _OFFERED_AT_REST).options
        return Proposal(options, change=change) if options else Proposal(setback=_OUT_OF_BOUNDS)

    def _take(self, taken: int | None) -> _Plan:
        if taken is not None:
            if not 0 <= taken < len(self._offered):
                raise BadInput(f"taken: the last proposal has no option {taken}")
            self._running = self._offered[taken]
        if self._running is None:
            raise BadInput("taken: no option is running")
        return self._running

    def _begin_leg(self, grasping: bool, stamp_s: float) -> None:
        self._grasping, self._running, self._leg_start_s, self._gone_m = grasping, None, stamp_s, 0.0
        self._leg += 1

    def _feel(self, hand: Array) -> None:
        self._gone_m, self._hand = self._gone_m + _apart_m(hand, self._hand), hand
        self._tracker.feel(hand, self._grasping and self._width_m > self._empty_m)

    def _setback(self, state: ArmState) -> str:
        if self._grasping and state.gripper_width_m < self._empty_m:
            return "the grasp was missed or dropped"
        seconds = state.stamp_s - self._leg_start_s
        is_lost = seconds > _LONGEST_S or self._card.bounds.is_astray(self._gone_m)
        return f"the policy got nowhere in {seconds:.0f} s and {self._gone_m:.1f} m" if is_lost else ""

    @torch.inference_mode()
    def _proposal(self, hand: Array, stamp_s: float, count: int) -> Proposal:
        card, network, daring = self._card, self._network, self._daring
        keypoints_m, flags = self._tracker.keypoints(card.things)
        shown, shown_m = hand, keypoints_m
        if daring:
            shown = (motion := daring.shown_from_real(hand, self._leg, self._gone_m)) @ hand
            shown_m = np.where(flags[:, 1, None, None], transform(motion, keypoints_m), keypoints_m)
        numbers = [
            state_features(shown[None], np.array([self._grasping]), np.array([self._task]), len(card.tasks))
        ]
        if card.things:
            numbers.append(keypoint_features(shown[None], shown_m[None], flags[None]))
        pictures = [shrunk(self._seen.views[name].rgb, card.settings.picture_size) for name in card.cameras]
        observed = network.observe(
            torch.from_numpy(np.hstack(numbers)), torch.from_numpy(np.array([pictures]))
        )
        drawn = network.sample(observed, _SAMPLES, self._generator)
        samples = [Action.decoded(shown, values, shown_m[:, 0]) for values in drawn[0].numpy()]
        if daring:
            samples = [daring.bent(one, hand, self._leg, self._gone_m) for one in samples]
        costs_m = self._costs_m(samples) + _crowding_m(samples, keypoints_m, flags)
        if card.has_critic:
            costs_m -= (
                _METRES_A_LOGIT * torch.nn.functional.logsigmoid(network.value(observed, drawn))[0].numpy()
            )
        if daring:
            costs_m += daring.costs_m(len(costs_m))
        plans = [self._plan(samples[row], stamp_s) for row in np.argsort(costs_m)[:count]]
        self._offered = [plan for plan in plans if card.bounds.hold(plan.poses)]
        options = [plan.option for plan in self._offered]
        return Proposal(options, rejections={} if options else {self._name: _OUT_OF_BOUNDS})

    def _costs_m(self, samples: list[Action]) -> Array:
        """A sample is better among others like it, and best if it keeps to the way that the arm has taken."""
        ends = np.array([one.offsets[-1] for one in samples])
        gaps_m = np.sort(np.linalg.norm(ends[:, None] - ends, axis=2), axis=1)
        costs_m: Array = gaps_m[:, 1 : 1 + _NEIGHBOURS].mean(axis=1)
        if self._running and (self._running.action.toggles or self._running.action.finishes):
            goal_m = position_of(self._running.goal) - position_of(samples[0].start)
            costs_m += np.linalg.norm(ends[:, :3] - goal_m, axis=1) / 2
        return costs_m

    def _plan(self, action: Action, stamp_s: float) -> _Plan:
        length_m = max(action.length_m, 1e-3)
        is_final = length_m < _FINAL_M and (action.toggles or action.finishes)
        until_m = length_m if length_m < _FINAL_M else min(length_m - _SHORT_OF_M, _AHEAD_M)
        distances_m = np.linspace(0, until_m, int(until_m / _KNOT_M) + 2)
        poses = action.poses(np.append(distances_m, length_m))
        if self._grasping and is_final and action.toggles:
            poses[:, 2, 3] += _DROP_M * np.append(distances_m / until_m, 1)
        grasping, loads_m = np.full(len(distances_m), self._grasping), list[Array]()
        if is_final and action.toggles:
            grasping[-1] = not self._grasping
            loads_m += [] if self._grasping else [self._tracker.load_at(poses[-1])]
        chunk = Chunk(distances_m / self._card.speed_m_s, poses[:-1], grasping, tuple(loads_m))
        pause = None if is_final and action.finishes else len(distances_m) - 1
        option = Option(self._name, chunk, poses[-1:], 0.0, pause, is_steered=True)
        return _Plan(action, poses, option, is_final, stamp_s)


def _crowding_m(samples: list[Action], keypoints_m: Array, flags: Array) -> Array:
    """The cost of setting a load down on or against a thing that the action is not meant for."""
    is_found, is_held = flags.T
    if not is_held.any():
        return np.zeros(len(samples))
    ends, things_m = np.array([one.offsets[-1] for one in samples]), keypoints_m[None]
    lacking_m = (_CLEAR_M - gaps_m(samples[0].start[None], ends, things_m, is_held[None], things_m)).clip(0)
    is_meant = np.array([[one.anchor == row for row in range(len(flags))] for one in samples])
    return np.asarray(_CROWDING * (lacking_m * (is_found & ~is_held & ~is_meant)).sum(axis=1))


def _apart_m(a: Array, b: Array) -> float:
    return float(
        np.hypot(np.linalg.norm(position_of(a) - position_of(b)), METRES_A_RADIAN * angle_between(a, b))
    )

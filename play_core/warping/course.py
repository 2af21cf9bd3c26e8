"""A warped demo under way: where it pauses to look, and how what it sees then changes the rest."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from play_core.demos.contacts import Kind, name_of
from play_core.errors import AnchorNotFound
from play_core.geometry.points import thin
from play_core.geometry.poses import (
    Array,
    angle_between,
    invert,
    make_pose,
    position_of,
    step_lengths_m,
    transform,
)
from play_core.motion.chunk import Chunk
from play_core.perception.cloud import Cloud
from play_core.perception.icp import Target
from play_core.perception.tracking import Glance
from play_core.policy import Option
from play_core.sensing import ArmState, Observation
from play_core.warping.choices import Choice
from play_core.warping.clearing import raised
from play_core.warping.warped import Warped

# Near enough for a wrist camera to see detail, and within the stretch that moves rigidly with the contact.
_HOVER_M = 0.07
# The pause is farther back, up to this, if the load would be nearer than that to what it is brought to.
_FARTHEST_HOVER_M, _CLEAR_M = 0.13, 0.015
# A correction beyond these is no mere refinement, and is confirmed by another look.
_MOVED_M, _MOVED_RAD = 0.012, 0.2
_MOST_LOOKS = 4
_EMPTY_M = 0.002
_LEAD_M_S, _LEAD_RAD_S, _SHORTEST_LEAD_S = 0.15, 0.8, 0.1
_BACK_OUT_M = 0.08
# If the gate refuses a contact as seen from close by, it may take one a little higher.
_RISES_M = {Kind.GRASP: (0.003, 0.006), Kind.RELEASE: (0.005, 0.012, 0.025), Kind.VISIT: ()}


@dataclass(frozen=True, eq=False)
class Course:
    """A plan, from a row of its demo on.

    Attributes:
        ahead: The contact before which it next pauses. The number of contacts stands for the end, where an
            arm that still holds something checks that it does. None once it has no pause left.
        lead: Poses through which the hand first gets onto the plan's path.
        looks: How often it has paused before that contact already.
    """

    plan: Warped
    ahead: int | None
    row: float = 0.0
    lead: tuple[Array, ...] = ()
    looks: int = 0

    @staticmethod
    def begun(plan: Warped) -> "Course":
        return Course(plan, None if plan.is_paper else _next_pause(plan, -1))

    def option(self) -> Option:
        plan, whole = self.plan, self.plan.chunk()
        rows = plan.path.rows
        first = int(np.searchsorted(rows, self.row))
        lead = np.array([*self.lead, whole.base_from_tcp[first]])
        lead_s = np.maximum.reduce(
            [
                step_lengths_m(lead) / _LEAD_M_S,
                angle_between(lead[:-1], lead[1:]) / _LEAD_RAD_S,
                np.full(len(self.lead), _SHORTEST_LEAD_S),
            ]
        )
        later_grasps = whole.grasps_after(first)
        chunk = Chunk(
            np.cumsum([0.0, *lead_s, *np.diff(whole.times_s[first:])]),
            np.concatenate([lead[:-1], whole.base_from_tcp[first:]]),
            np.concatenate([np.full(len(self.lead), whole.grasping[first]), whole.grasping[first:]]),
            whole.loads_m[len(whole.loads_m) - later_grasps :] if self.lead else whole.loads_m,
        )
        pause = None
        if self.ahead is not None:
            pause = max(int(np.searchsorted(rows, self._pause_row)) - first, 0) + len(self.lead)
        return Option(plan.demo.name, chunk, plan.choice.targets, plan.confidence, pause, plan.placed())

    def after_look(self, scene: Observation, state: ArmState) -> tuple[list["Course"], str]:
        """The ways to go on from the pause, best first, and what has moved. Raises AnchorNotFound."""
        assert self.ahead is not None
        plan, number, hand = self.plan, self.ahead, state.base_from_tcp
        glance, load = Glance(scene, state), None
        if (grasp := _grasp_before(plan, number)) is not None:
            _check_held(plan, grasp, state)
            if number < len(plan.contacts) and len(plan.anchors[grasp].load_m):
                plan, load = _regripped(plan, grasp, number, glance)
        change = ""
        if number < len(plan.contacts) and (shape := plan.anchors[number].shape) is not None:
            name = name_of(plan.contacts, number)
            try:
                motion = glance.find(shape, load, is_round=plan.anchors[number].is_round)
            except AnchorNotFound as error:
                raise AnchorNotFound(f"the {name} {error}") from None
            before, plan = plan.choice.targets[number], _moved(plan, number, motion)
            shift_m = np.linalg.norm(position_of(plan.choice.targets[number] - before))
            if shift_m > _MOVED_M or angle_between(motion, np.eye(4)) > _MOVED_RAD:
                change = f"the {name} has moved by {shift_m * 1000:.0f} mm"
                if self.looks + 1 >= _MOST_LOOKS:
                    raise AnchorNotFound(f"the {name} keeps moving")

        row = self._pause_row
        if change:
            again = Course(plan, number, row, (hand,), self.looks + 1)
            back = make_pose([0.0, 0.0, -_BACK_OUT_M])
            over = plan.path.base_from_tcp[np.searchsorted(plan.path.rows, row)]
            return [again, replace(again, lead=(hand, hand @ back, over @ back))], change
        rises_m = _RISES_M[plan.contacts[number].kind] if number < len(plan.contacts) else ()
        plans = [plan, *(raised(plan, number, rise_m) for rise_m in rises_m)]
        return [Course(one, _next_pause(one, number), row, (hand,)) for one in plans], ""

    @cached_property
    def _pause_row(self) -> float:
        """A whole row of the demo, so that it is a knot of every warp of it."""
        assert self.ahead is not None
        plan, number, poses = self.plan, self.ahead, self.plan.demo.trajectory.base_from_tcp
        if number == len(plan.contacts):
            return len(poses) - 1.0
        first = plan.contacts[number].first
        earliest = plan.contacts[number - 1].last if number else 0
        shape, grasp = plan.anchors[number].shape, plan.contacts[number].grasp
        # A pull on a handle is not broken off: the hand is checked at its end.
        if first == earliest or (shape is None and grasp is not None and not len(plan.load_m(grasp))):
            return float(max(first - 1, earliest))
        steps_m = step_lengths_m(poses[earliest : first + 1])
        left_m = np.cumsum(steps_m[::-1])[::-1]
        far, near = (
            earliest + int(np.flatnonzero(left_m >= min(hover_m, left_m[0] / 2))[-1])
            for hover_m in (_FARTHEST_HOVER_M, _HOVER_M)
        )
        if shape is None or grasp is None or not len(load_m := thin(plan.load_m(grasp), 200)):
            return float(near)
        hands = plan.path.base_from_tcp[np.searchsorted(plan.path.rows, np.arange(far, near + 1))]
        carried_m = transform(hands @ invert(plan.choice.targets[grasp]), load_m)
        gaps_m = Target(shape).nearest(carried_m, _CLEAR_M)[0].min(axis=1)
        return float(far + np.flatnonzero(np.isinf(gaps_m)).max(initial=0))


def _next_pause(plan: Warped, after: int) -> int | None:
    """A look is due before whatever can be found again, and once between each grasp and its release."""
    contacts = plan.contacts
    for number in range(after + 1, len(contacts) + 1):
        grasp, is_end = _grasp_before(plan, number), number == len(contacts)
        is_unchecked = grasp is not None and grasp >= after and _held_width_m(plan, grasp) > _EMPTY_M
        if is_unchecked and (is_end or contacts[number].kind is Kind.RELEASE):
            return number
        if not is_end and plan.anchors[number].shape is not None:
            return number
    return None


def _grasp_before(plan: Warped, number: int) -> int | None:
    if number < len(plan.contacts):
        return plan.contacts[number].grasp
    last = plan.contacts[-1]
    return {Kind.GRASP: number - 1, Kind.VISIT: last.grasp, Kind.RELEASE: None}[last.kind]


def _held_width_m(plan: Warped, grasp: int) -> float:
    return float(plan.demo.trajectory.gripper_width_m[plan.contacts[grasp].first])


def _check_held(plan: Warped, grasp: int, state: ArmState) -> None:
    shown_m = _held_width_m(plan, grasp)
    if shown_m > _EMPTY_M and state.gripper_width_m < min(_EMPTY_M, shown_m / 2):
        raise AnchorNotFound(f"the {name_of(plan.contacts, grasp)} was missed or dropped")


def _regripped(plan: Warped, grasp: int, number: int, glance: Glance) -> tuple[Warped, Cloud | None]:
    """The plan for the load as it really sits in the hand, and where the load is now."""
    if (shape := plan.anchors[grasp].shape) is None:
        return plan, None
    hand, targets = glance.base_from_tcp, plan.choice.targets.copy()
    load = shape.moved(hand @ invert(targets[grasp]))
    slip = glance.find_in_hand(load, is_round=plan.anchors[grasp].is_round)
    # The grasp is rewritten too, as the one that would have led here, so that no slip counts twice.
    for held, contact in enumerate(plan.contacts):
        if held == grasp or (held >= number and contact.grasp == grasp):
            targets[held] = targets[held] @ invert(hand) @ invert(slip) @ hand
    return replace(plan, choice=replace(plan.choice, targets=targets)), load.moved(slip)


def _moved(plan: Warped, number: int, motion: Array) -> Warped:
    """The plan with a contact's surroundings, and all that follows them, moved."""
    along = np.array([plan.leader_of(other) == number for other in range(len(plan.contacts))])
    motions, targets = plan.choice.scene_from_demo.copy(), plan.choice.targets.copy()
    motions[along], targets[along] = motion @ motions[along], motion @ targets[along]
    anchors, anchor = list(plan.anchors), plan.anchors[number]
    assert anchor.shape is not None
    anchors[number] = replace(
        anchor, shape=anchor.shape.moved(motion), load_m=transform(motion, anchor.load_m)
    )
    return replace(plan, anchors=tuple(anchors), choice=Choice(motions, targets))

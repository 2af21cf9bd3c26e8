"""Raises a release until the load and the opening hand clear a place that the demo never met."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from play_core.demos.contacts import Kind
from play_core.geometry.poses import Array, invert, make_pose, position_of, transform
from play_core.perception import hand
from play_core.warping.warped import Warped

_BESIDE_M = 0.005
_GAP_M = 0.003
_MOST_RISE_M = 0.12
_APPROACH_M = 0.07


def cleared(plan: Warped) -> Warped:
    for number, contact in enumerate(plan.contacts):
        place, grasp = plan.anchors[number], contact.grasp
        if contact.kind is not Kind.RELEASE or grasp is None or place.shape is None:
            continue
        if (place.is_stand_in or plan.anchors[grasp].is_stand_in) and _comes_from_above(plan, number):
            release = plan.choice.targets[number]
            load_m = transform(release @ invert(plan.choice.targets[grasp]), _whole_m(plan.load_m(grasp)))
            moving_m = np.vstack([load_m, transform(release, hand.underside_m(plan.demo.opening_m))])
            plan = raised(plan, number, _rise_m(moving_m, place.shape.points_m))
    return plan


def raised(plan: Warped, number: int, rise_m: float) -> Warped:
    """A load that is taken higher up is also let go higher up."""
    targets = plan.choice.targets.copy()
    along = np.array([number in (other, contact.grasp) for other, contact in enumerate(plan.contacts)])
    targets[along] = (
        targets[along] @ invert(targets[number]) @ make_pose([0.0, 0.0, rise_m]) @ targets[number]
    )
    return replace(plan, choice=replace(plan.choice, targets=targets))


def _comes_from_above(plan: Warped, number: int) -> bool:
    """What is threaded on a hook, or slid under something, has to go where the demo put it."""
    path_m = position_of(plan.demo.trajectory.base_from_tcp[: plan.contacts[number].first + 1])
    offsets_m = path_m - path_m[-1]
    before_m = offsets_m[np.linalg.norm(offsets_m, axis=1) > _APPROACH_M][-1:]
    return bool((before_m[:, 2] > np.linalg.norm(before_m[:, :2], axis=1)).all())


def _whole_m(seen_m: Array) -> Array:
    """No camera sees an underside, which is taken to mirror the top."""
    if not len(seen_m):
        return seen_m
    return np.vstack([seen_m, seen_m * (1, 1, -1) + (0, 0, seen_m[:, 2].min() + seen_m[:, 2].max())])


def _rise_m(moving_m: Array, place_m: Array) -> float:
    pairs = cKDTree(moving_m[:, :2]).sparse_distance_matrix(
        cKDTree(place_m[:, :2]), _BESIDE_M, output_type="ndarray"
    )
    sunk_m = place_m[pairs["j"], 2] - moving_m[pairs["i"], 2]
    rise_m = float((sunk_m + _GAP_M).max(initial=0.0))
    # Rather than drop the load from higher than that, leave the gate to refuse the plan.
    return rise_m if rise_m < _MOST_RISE_M else 0.0

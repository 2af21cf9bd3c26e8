"""Finds cameras that are a little off, as after a knock.

Glass, shine and thin things make any two cameras dispute some surface. So a dispute counts only if one
rigid correction, larger than calibration's own error, settles most of it.
"""

import itertools
from collections.abc import Mapping

import numpy as np

from play_core.checks.alignment import align, shift_m
from play_core.checks.body import Body
from play_core.checks.mistakes import RECALIBRATE
from play_core.checks.sight import Sight, error_m, overlap
from play_core.geometry.poses import Array, invert, transform

_LEAST_DISPUTE_M2 = 0.002
_LEFT_SHARE = 0.3
_LEAST_SHIFT_M = 0.015
# Of range: depth's own scale is good to about this, and no rigid correction is asked to mend that.
_LEAST_SHIFT_SHARE = 0.018
_LEAST_BODY_M2 = 0.01
_MOST_STUCK_OUT_M = 0.075
_CLEAR_LEAD = 0.15


def bumps(sights: Mapping[str, Sight], body: Body) -> dict[str, str]:
    """One line with the fix for each camera that is off. Where either of two may be, both get one."""
    faults, doubts = {}, []
    for first, second in itertools.combinations(sights, 2):
        if (found := _offset(sights[first], sights[second])) is None:
            continue
        correction, gap_m = found
        others = [sight for name, sight in sights.items() if name not in (first, second)]
        gains = (
            _gain(sights[first], correction, others, body),
            _gain(sights[second], invert(correction), others, body),
        )
        if max(gains) < 0 or abs(gains[0] - gains[1]) < _CLEAR_LEAD:
            doubts.append((first, second, gap_m))
        else:
            moved, witness = (first, second) if gains[0] > gains[1] else (second, first)
            faults[moved] = _moved(f"it sees things {gap_m * 1000:.0f} mm from where {witness} does")
    for name, sight in sights.items():
        if name not in faults and (off_m := _offset_from_body_m(sight, body)):
            faults[name] = _moved(f"it sees the robot {off_m * 1000:.0f} mm from where the joints put it")
    for first, second, gap_m in [doubt for doubt in doubts if not faults.keys() & doubt[:2]]:
        for name, other in ((first, second), (second, first)):
            faults[name] = (
                f"it and {other} see things {gap_m * 1000:.0f} mm apart, so one of the two has moved since "
                f"it was calibrated; tighten their mounts and calibrate both again"
            )
    return faults


def _moved(evidence: str) -> str:
    return f"{evidence}, so it has moved since it was calibrated; tighten its mount and {RECALIBRATE}"


def _offset(first: Sight, second: Sight) -> tuple[Array, float] | None:
    """The correction of the first that settles a dispute with the second, and how far it moves things."""
    before = overlap(first, second)
    if before.disputed_m2 < _LEAST_DISPUTE_M2:
        return None
    for moving, fixed in ((first, second), (second, first)):
        correction, points_m = align(moving, fixed)
        after = overlap(moving.at(correction @ moving.base_from_camera), fixed)
        if (
            before.disputed_m2 - after.disputed_m2 >= _LEAST_DISPUTE_M2
            and after.disputed_m2 < _LEFT_SHARE * before.disputed_m2
            and after.agreed_m2 > 0.9 * before.agreed_m2
            and _is_large(gap_m := shift_m(correction, points_m), points_m, first, second)
        ):
            return (correction if moving is first else invert(correction)), gap_m
    return None


def _is_large(gap_m: float, points_m: Array, *sights: Sight) -> bool:
    return gap_m > _LEAST_SHIFT_M and gap_m > _LEAST_SHIFT_SHARE * max(
        float(np.median(sight.camera.project(points_m)[1])) for sight in sights
    )


def _gain(sight: Sight, correction: Array, others: list[Sight], body: Body) -> float:
    """How much better the other witnesses like a camera once corrected: up to 1 each, or down to -1."""
    both = sight, sight.at(correction @ sight.base_from_camera)
    gain = 0.0
    for other in others:
        before_m2, after_m2 = (overlap(one, other).disputed_m2 for one in both)
        gain += (before_m2 - after_m2) / (before_m2 + after_m2 + 2 * _LEAST_DISPUTE_M2)
    before, after = ((match.seen - match.through) / (match.expected + 50) for match in map(body.match, both))
    return gain + (after - before) / 2 + _evenness_gain(both, body)


def _evenness_gain(both: tuple[Sight, Sight], body: Body) -> float:
    """However roomy the shapes are, the links' surfaces lie most evenly within them at the right pose."""
    own_m = both[0].surfaces.points_m[both[0].surfaces.normals.any(axis=1)]
    outside_m = np.stack([body.outside_m(transform(one.base_from_camera, own_m), 0.06) for one in both])
    on_robot = outside_m.min(axis=0) < 0.003
    if on_robot.sum() < 40:
        return 0.0
    outside_m = outside_m[:, on_robot]
    before_m, after_m = np.abs(outside_m - np.median(outside_m, axis=1, keepdims=True)).mean(axis=1)
    return float((before_m - after_m) / (before_m + after_m + 0.002))


def _offset_from_body_m(sight: Sight, body: Body) -> float | None:
    """How far off the camera sees the robot, if a correction fills links or takes in what sticks out.

    Surfaces that are too far inside prove nothing, since the shapes may be roomy.
    """
    shapes = body.picture(sight)
    if np.nansum(shapes.surfaces.area_m2(shapes.surfaces.depth_m)) < _LEAST_BODY_M2:
        return None
    correction, points_m = align(sight, shapes)
    if not _is_large(gap_m := shift_m(correction, points_m), points_m, sight):
        return None
    before, after = body.match(sight), body.match(sight.at(correction @ sight.base_from_camera))
    if not (after.is_confirmed and after.snug > 1.3 * before.snug):
        return None
    if before.is_pierced and after.through < 0.2 * before.through and after.seen > 1.3 * before.seen:
        return gap_m
    allowed_m = 1.5 * error_m(sight.camera.project(points_m)[1])
    taken_in = body.outside_m(points_m, 1.0) > allowed_m
    taken_in &= body.outside_m(transform(correction, points_m), 1.0) <= allowed_m
    if gap_m > _MOST_STUCK_OUT_M or after.snug < 0.6 * after.seen or taken_in.mean() < 0.25:
        return None
    # A board in front of the robot can be made to fit a link's side, too. But it is flat.
    thinnest_m = np.linalg.eigvalsh(np.cov(points_m[taken_in].T))[0] ** 0.5
    return gap_m if thinnest_m > np.median(allowed_m) / 2 else None

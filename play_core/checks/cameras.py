"""Whether calibration agrees with what the cameras see.

A camera has two kinds of witness: the robot, which must appear where its joints put it, and the other
cameras. Gross errors come first. Each usual mistake is undone in turn, and is believed if the witnesses
then confirm the camera. What is left is checked finely, in `bumps`.
"""

import itertools
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from play_core.checks.body import Body
from play_core.checks.bumps import bumps
from play_core.checks.mistakes import RECALIBRATE, Mistake, is_plausible, mistakes, typical_depth_m
from play_core.checks.sight import Overlap, Sight, overlap
from play_core.errors import BadInput
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, transform
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState, Observation

NO_DEPTH = "no depth"

# An undone mistake may leave some centimetres, as from a camera's body to its colour lens.
_SLACK = 3.0
_LEAST_OVERLAP_M2 = 0.02
# Of the surface that two cameras share, how much is disputed.
_FAINT_SHARE, _AGREEING_SHARE, _DISPUTING_SHARE = 0.02, 0.1, 0.35
_CLEAR_GAIN = 0.25
_ON_HAND_M = 0.22
# Of `reach_m`, which adds up the links as if they were in one line.
_WORKSPACE_SHARE = 0.6

_Sights = Mapping[str, Sight]


@dataclass(frozen=True)
class CalibrationReport:
    """One line for each camera, under one of these.

    Attributes:
        faults: What is wrong, and the fix.
        unchecked: Why nothing could be said.
        confirmed: What it agrees with.
    """

    faults: dict[str, str]
    unchecked: dict[str, str]
    confirmed: dict[str, str]


def check_before_motion(
    observation: Observation, kinematics: Kinematics, state: ArmState, on_hand: Collection[str]
) -> None:
    """Raise BadInput for a camera that is shown to be wrong, or whose depth nothing bears out."""
    report = check_calibration(observation, kinematics, state, on_hand)
    faults = report.faults or {
        name: f"its pose cannot be confirmed, as {why}; move the arm or the camera, or if you are sure of "
        "the pose set supervision.check_calibration to false"
        for name, why in report.unchecked.items()
        if why != NO_DEPTH
    }
    if faults:
        raise BadInput(". ".join(f"cameras.{name}: {fault}" for name, fault in faults.items()))


def check_calibration(
    observation: Observation, kinematics: Kinematics, state: ArmState, on_hand: Collection[str] | None = None
) -> CalibrationReport:
    """Check views of an arm that is at rest in `state`.

    Args:
        on_hand: The cameras that the hand carries. By default, any that is close to it may be one.
    """
    given = {name: Sight.of(view) for name, view in observation.views.items()}
    mounts = {name: None if on_hand is None else name in on_hand for name in given}
    body = Body(kinematics, state)
    jury = _Jury(body)
    sights = {name: sight for name, sight in given.items() if sight.has_depth}

    @cache
    def mistakes_of(name: str) -> list[Mistake]:
        return list(mistakes(given[name], kinematics, state, mounts[name]))

    faults: dict[str, str] = {}
    while suspects := [name for name in sights if name not in faults and jury.doubts(name, sights)]:
        theories = _theories({name: mistakes_of(name) for name in suspects}, sights, faults)
        if not (theory := jury.best(theories, sights)):
            break
        faults |= {name: mistake.cause for name, mistake in theory.items()}
        sights |= {name: mistake.undone for name, mistake in theory.items()}

    for name, sight in given.items():
        if name not in faults and not (name in sights and jury.witnesses(name, sights)):
            fault = _unit_fault(sight) or _aim_fault(
                sight, mistakes_of(name), kinematics, state, mounts[name]
            )
            faults |= {name: fault} if fault else {}
    sights = _without(sights, faults)
    faults |= bumps(sights, body)
    faults |= jury.refuted(_without(sights, faults))

    sights = _without(sights, faults)
    confirmed = {name: ", ".join(found) for name in sights if (found := jury.witnesses(name, sights))}
    unchecked = {
        name: "it sees too little of the robot, and of what other cameras see" if name in sights else NO_DEPTH
        for name in _without(given, faults | confirmed)
    }
    return CalibrationReport({name: faults[name] for name in given if name in faults}, unchecked, confirmed)


def _without(sights: _Sights, names: Collection[str]) -> dict[str, Sight]:
    return {name: sight for name, sight in sights.items() if name not in names}


def _theories(
    suspects: Mapping[str, list[Mistake]], sights: _Sights, settled: Collection[str]
) -> Iterator[dict[str, Mistake]]:
    """One camera's mistake; the same in two, which may be each other's only witness; and two swapped."""
    for name, own in suspects.items():
        yield from ({name: mistake} for mistake in own)
    for first, second in itertools.combinations(suspects, 2):
        for one, other in itertools.product(suspects[first], suspects[second]):
            if one.kind == other.kind:
                yield {first: one, second: other}
    for pair in itertools.combinations(_without(sights, settled), 2):
        if suspects.keys() & pair:
            yield {
                name: Mistake(
                    "swapped",
                    f"it is swapped with {other}; exchange their serials or topics in the rig's file",
                    sights[name].at(sights[other].base_from_camera),
                )
                for name, other in (pair, pair[::-1])
            }


class _Jury:
    """Coarse verdicts, each worked out once."""

    def __init__(self, body: Body) -> None:
        self._match = cache(partial(body.match, slack=_SLACK))
        self._overlap = cache(partial(overlap, slack=_SLACK))

    def _overlaps(self, name: str, sights: _Sights) -> dict[str, Overlap]:
        """With each other camera, where there is enough of one to tell."""
        overlaps = {
            other: self._overlap(*(sights[one] for one in sorted((name, other))))
            for other in _without(sights, [name])
        }
        return {
            other: one
            for other, one in overlaps.items()
            if one.agreed_m2 + one.disputed_m2 >= _LEAST_OVERLAP_M2
        }

    def witnesses(self, name: str, sights: _Sights) -> list[str]:
        """What confirms a camera."""
        match = self._match(sights[name])
        overlaps = {} if match.is_refuted else self._overlaps(name, sights)
        agreeing = [other for other, one in overlaps.items() if one.disputed_share < _AGREEING_SHARE]
        return ["the robot"] * match.is_confirmed + agreeing

    def doubts(self, name: str, sights: _Sights) -> bool:
        """A table looks the same from many places, so only the robot puts a camera beyond doubt."""
        return not self._match(sights[name]).is_confirmed or any(
            one.disputed_share > _FAINT_SHARE for one in self._overlaps(name, sights).values()
        )

    def best(self, theories: Iterator[dict[str, Mistake]], sights: _Sights) -> dict[str, Mistake] | None:
        """The theory that gains the most, of those under which all of its cameras are confirmed."""
        best, best_score = None, self._score(sights)
        for theory in theories:
            changed = {**sights, **{name: mistake.undone for name, mistake in theory.items()}}
            if all(self._is_borne_out(name, theory[name], changed, sights) for name in theory):
                score = self._score(changed) - _CLEAR_GAIN * len(theory)
                if score > best_score:
                    best, best_score = theory, score
        return best

    def _is_borne_out(self, name: str, mistake: Mistake, changed: _Sights, before: _Sights) -> bool:
        """Things can meet by chance, so a theory has to settle a dispute or be the only one with support."""
        witnesses = self.witnesses(name, changed)
        cameras = [other for other in witnesses if other in changed]
        if mistake.mimics_robot and not cameras:
            return False
        if self._match(before[name]).is_refuted or self._disputes(name, before):
            return bool(witnesses)
        if any(other in before and changed[other] is before[other] for other in self.witnesses(name, before)):
            return False
        if (match := self._match(changed[name])).is_confirmed and not mistake.mimics_robot:
            return match.seen > 2 * self._match(before[name]).seen
        fine = (overlap(changed[name], changed[other]) for other in cameras)
        return any(
            one.agreed_m2 > 5 * _LEAST_OVERLAP_M2 and one.disputed_share < _FAINT_SHARE for one in fine
        )

    def _score(self, sights: _Sights) -> float:
        score = 0.0
        for name, sight in sights.items():
            match = self._match(sight)
            score += match.is_confirmed * match.seen / max(match.expected, 1) - match.through / (
                match.core + 20
            )
            for one in self._overlaps(name, sights).values():
                # Never below nothing, or a theory would gain by taking a camera out of the others' sight.
                score += (1 - min(one.disputed_share / _DISPUTING_SHARE, 1) ** 0.5) / 2
        return score

    def _disputes(self, name: str, sights: _Sights) -> list[str]:
        overlaps = self._overlaps(name, sights)
        return [other for other, one in overlaps.items() if one.disputed_share > _DISPUTING_SHARE]

    def refuted(self, sights: _Sights) -> dict[str, str]:
        """The cameras that are plainly wrong, for no cause that is known."""
        fix = f"check that the calibration file is this camera's, or {RECALIBRATE}"
        faults = {
            name: f"it sees through the place where the robot should be; {fix}"
            for name, sight in sights.items()
            if self._match(sight).is_refuted
        }
        sights = _without(sights, faults)
        for name in sights:
            for other in self._disputes(name, sights):
                own, theirs = (len(self.witnesses(one, sights)) for one in (name, other))
                if own <= theirs:
                    blame = "one of the two is" if own == theirs else "it is"
                    faults[name] = (
                        f"it contradicts what {other} sees, so {blame} not where it is said to be; {fix}"
                    )
        return faults


def _unit_fault(sight: Sight) -> str | None:
    if not sight.has_depth or is_plausible(depth_m := typical_depth_m(sight)):
        return None
    return (
        f"what it sees is {depth_m:.3g} m away, so its depth is in another unit; correct its `depth_unit_m`"
    )


def _aim_fault(
    sight: Sight, possible: list[Mistake], kinematics: Kinematics, state: ArmState, on_hand: bool | None
) -> str | None:
    """Needs no depth: the camera has no part of the workspace in view."""
    if on_hand is None:
        on_hand = bool(np.linalg.norm(sight.camera.position_m - state.base_from_tcp[:3, 3]) < _ON_HAND_M)
    if on_hand:
        place = "what the fingers point at"
        points_m = transform(state.base_from_tcp, np.outer(np.linspace(0, 0.6, 30), [0, 0, 1]))
    else:
        place = "the robot's workspace"
        grid = np.mgrid[-1:1:21j, -1:1:21j, -1:1:21j].reshape(3, -1).T
        points_m = grid[np.linalg.norm(grid, axis=1) <= 1] * _WORKSPACE_SHARE * kinematics.reach_m
        points_m = np.vstack([points_m, state.base_from_tcp[:3, 3]])
    if _share_in_view(sight.camera, points_m):
        return None
    likeliest = max(possible, key=lambda mistake: _share_in_view(mistake.undone.camera, points_m))
    if _share_in_view(likeliest.undone.camera, points_m):
        return f"it faces away from {place}, perhaps because {likeliest.cause}"
    return f"it faces away from {place}; give the pose of its optical frame, or {RECALIBRATE}"


def _share_in_view(camera: Camera, points_m: Array) -> float:
    return float(camera.contains(camera.project(points_m)[0]).mean())

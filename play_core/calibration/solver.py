"""From captures to a calibration that has been checked, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from play_core.calibration import coverage, diagnosis
from play_core.calibration.board import Board
from play_core.calibration.detection import Sighting, sightings_of
from play_core.calibration.first_guess import Guess, first_guess
from play_core.calibration.mounting import FARTHEST_CAMERA_M
from play_core.calibration.refinement import LENS, POSES, SCALE, Fit, Model, refine
from play_core.errors import BadInput
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, angle_between, position_of, transform

_OUTLIER_SURPRISE, _OUTLIER_PX = 60.0, 1.0
_MOST_DROPPED = 1 / 3
_WORST_PICTURE_PX = 2.5
# In metres and radians: the worst arm that is believed, and the errors that are refused and warned of.
_WORST_ARM = (0.005, np.radians(1.5))
_USELESS = (0.02, np.radians(2))
_WANTED = (0.002, np.radians(0.3))
_PRINTER_SCALES = (0.8, 1.25)
"""A board may be this far from its stated size by printing alone. Beyond, it is another board."""
_CERTAIN_DEVIATIONS, _NOTABLE_SCALE = 4.0, 0.005
_LENS_SURPRISE, _KNOWN_FOCAL, _NOTABLE_FOCAL = 40.0, 0.01, 0.02


class Refused(BadInput):
    """The captures do not determine a calibration, or contradict one another."""


@dataclass(frozen=True, eq=False)
class Capture:
    """The hand's pose, and the readings of the picture taken there: none if the board was not found."""

    name: str
    base_from_hand: Array
    readings: Sequence[Sighting]


@dataclass(frozen=True, eq=False)
class Residual:
    """How far one capture's corners are from where a model puts them, as root mean squares."""

    seen_px: Array
    expected_px: Array
    px: float
    mm: float


@dataclass(frozen=True, eq=False)
class Solution:
    """`residuals` has each capture that shows the board; `held_out` each used one, under a fit without it."""

    fit: Fit
    lens_refined: bool
    residuals: dict[str, Residual]
    held_out: dict[str, Residual]
    warnings: list[str]

    @property
    def uncertainty(self) -> tuple[float, float]:
        """The camera's expected error, in metres and radians."""
        return self.fit.deviation(POSES[:3]), self.fit.deviation(POSES[3:6])


def solve(
    captures: Sequence[Capture],
    board: Board,
    lens: Lens,
    on_hand: bool | None,
    *,
    refine_lens: bool = False,
    trust_board: bool = False,
) -> Solution:
    """With `on_hand` None, the captures decide the mount. Raises Refused."""
    found = [capture for capture in captures if capture.readings]
    guess, on_hand = _checked_guess(found, board, on_hand, refine_lens)
    model = Model(on_hand, guess.mount_from_camera, guess.holder_from_board, guess.scale, lens)
    read = [replace(one, readings=[seen]) for one, seen in zip(found, guess.sightings, strict=True)]
    used, fit = _without_outliers(read, model, guess, POSES + SCALE + LENS * refine_lens)
    poses, sightings = _poses(used), _sightings(used)
    if (fit.arm_error > _WORST_ARM).any() or len(read) - len(used) > _MOST_DROPPED * len(read):
        raise _disagreement(found, on_hand)
    if reason := coverage.undetermined(poses):
        raise Refused(f"once the captures that disagree are dropped, {reason}")

    fit, warnings = _best_model(used, fit, board, lens, refine_lens, trust_board)
    solution = Solution(
        fit,
        LENS[0] in fit.free,
        {one.name: residual(fit.model, one, board) for one in found},
        {one.name: residual(fit.without(index), one, board) for index, one in enumerate(used)},
        warnings + (lacking := coverage.shortcomings(poses, sightings, lens)),
    )
    error_m, error_rad = solution.uncertainty
    size = f"the camera's pose is uncertain by {1000 * error_m:.1f} mm and {np.degrees(error_rad):.2f}°"
    if error_m > _USELESS[0] or error_rad > _USELESS[1]:
        raise Refused(f"{size}: {(lacking or ['take more poses, that differ more'])[0]}")
    if error_m > _WANTED[0] or error_rad > _WANTED[1]:
        solution.warnings.append(f"{size}; more poses that differ more, or a larger board, would lessen that")
    return solution


def residual(model: Model, capture: Capture, board: Board) -> Residual:
    """The millimetres are between the model's corners and those that the picture alone gives."""
    expected = model.camera_from_board(capture.base_from_hand)

    def nearest(readings: Sequence[Sighting]) -> Sighting:
        return min(readings, key=lambda one: float(angle_between(one.camera_from_board, expected)))

    seen = nearest(capture.readings)
    seen = nearest(sightings_of(seen.points_m, seen.pixels, board, model.lens) or [seen])
    expected_m = transform(expected, model.scale * seen.points_m)
    expected_px = model.lens.project(expected_m)
    misses = (
        expected_px - seen.pixels,
        expected_m - model.scale * transform(seen.camera_from_board, seen.points_m),
    )
    px, metres = (float(np.sqrt(np.square(miss).sum(axis=1).mean())) for miss in misses)
    return Residual(seen.pixels, expected_px, px, 1000 * metres)


def _checked_guess(
    found: list[Capture], board: Board, on_hand: bool | None, refine_lens: bool
) -> tuple[Guess, bool]:
    poses, readings = _poses(found), [capture.readings for capture in found]
    if reason := coverage.undetermined(poses):
        raise Refused(reason)
    if (reach := np.median(np.linalg.norm(position_of(poses), axis=1))) > FARTHEST_CAMERA_M:
        raise Refused(f"the hand is {reach:.0f} from the base, so its poses are in millimetres; give metres")
    if (own_px := np.median([one[0].error_px for one in readings])) > _WORST_PICTURE_PX and not refine_lens:
        raise Refused(
            f"no pose of the board fits a picture to better than {own_px:.1f} px; check that the board "
            "is flat and that the intrinsics are this camera's, or try --refine-intrinsics"
        )
    guesses = {
        mount: first_guess(poses, readings, mount) for mount in (True, False) if on_hand in (None, mount)
    }
    best, *other = sorted(guesses, key=lambda mount: diagnosis.misfit(guesses[mount]))
    guess, misfit = guesses[best], diagnosis.misfit(guesses[best])
    if misfit > 1:
        raise _disagreement(found, best)
    if other and diagnosis.misfit(guesses[other[0]]) < 2 * misfit:
        raise Refused("the captures fit a fixed camera and one on the hand alike; give --mount base or tcp")
    if not 0.5 < guess.scale < 2:
        raise _wrong_size(board, guess.scale)
    if diagnosis.is_inside_out(guess, best):
        raise Refused(diagnosis.inside_out(best))
    return guess, best


def _without_outliers(
    read: list[Capture], model: Model, guess: Guess, free: tuple[int, ...]
) -> tuple[list[Capture], Fit]:
    # What is far out goes first, since the fit is linear about each capture.
    apart = np.maximum(
        guess.misses_m / max(0.03, 6 * np.median(guess.misses_m)),
        guess.misses_rad / max(np.radians(15), 6 * np.median(guess.misses_rad)),
    )
    kept = np.flatnonzero(apart < 1)
    weights = 1 / (1 + (guess.misses_m / max(0.001, 3 * np.median(guess.misses_m)))[kept] ** 4)
    while True:
        used = [read[index] for index in kept]
        fit = _refined(model, used, free, weights)
        worst = int(fit.surprises.argmax())
        seen = used[worst].readings[0]
        misses_px = fit.model.lens.project(fit.model.points_m(_poses(used)[[worst]], [seen])) - seen.pixels
        is_outlier = fit.surprises[worst] > _OUTLIER_SURPRISE and np.abs(misses_px).max() > _OUTLIER_PX
        if not is_outlier or len(used) <= coverage.FEWEST_POSES:
            return used, fit
        model, kept, weights = fit.model, np.delete(kept, worst), np.delete(fit.weights, worst)


def _best_model(
    used: list[Capture], loose: Fit, board: Board, lens: Lens, refine_lens: bool, trust_board: bool
) -> tuple[Fit, list[str]]:
    """Keeps the stated lens and size of board, but for what the captures clearly contradict."""
    warnings = []
    try:
        widest = refine(
            replace(loose.model, lens=lens),
            _poses(used),
            _sightings(used),
            POSES + SCALE + LENS,
            loose.weights,
        )
        change, spread = widest.change[LENS[0] :], widest.covariance[LENS[0] :, LENS[0] :]
        lens_is_off = change @ np.linalg.solve(spread, change) > _LENS_SURPRISE
        lens_is_off &= widest.deviation(LENS[:1]) < _KNOWN_FOCAL
    except ValueError:  # The lens has left what any camera could have.
        lens_is_off = False
    use_lens = bool(refine_lens and lens_is_off)
    if refine_lens and not use_lens:
        warnings.append("the captures do not show the intrinsics to be wrong, so they are kept")
        loose = _refined(replace(loose.model, lens=lens), used, POSES + SCALE, loose.weights)
    elif lens_is_off and not use_lens and np.abs(change[:4]).max() > _NOTABLE_FOCAL / 2:
        (fx, _, cx), (_, _, cy), _ = widest.model.lens.matrix
        warnings.append(
            f"the pictures fit other intrinsics better: focal length {fx:.0f} px and centre "
            f"({cx:.0f}, {cy:.0f}); calibrate the camera, or add --refine-intrinsics"
        )

    # A wrong focal length looks much like a wrong size, so the size is judged with the better lens.
    judge = widest if lens_is_off else loose
    scale, deviation = judge.model.scale, judge.deviation(SCALE)
    resized = bool(abs(np.log(scale)) > max(_NOTABLE_SCALE, _CERTAIN_DEVIATIONS * deviation))
    if resized and not _PRINTER_SCALES[0] < scale < _PRINTER_SCALES[1]:
        raise _wrong_size(board, scale)
    free = POSES + SCALE * (resized and not trust_board) + LENS * use_lens
    start = replace(judge.model, scale=scale if SCALE[0] in free else 1.0)
    fit = _refined(start if use_lens else replace(start, lens=lens), used, free, loose.weights)
    if resized:
        side_mm = 1000 * board.square_m
        measured_mm = side_mm * (scale if trust_board else fit.model.scale)
        warnings.insert(
            0,
            f"wrong square size: the arm's motion shows {measured_mm:.1f} ± {side_mm * deviation:.1f} mm, "
            f"not {side_mm:g} mm, and the {'stated' if trust_board else 'measured'} size is used; "
            "check it with a ruler, and give it with --board",
        )
    return fit, warnings


def _refined(model: Model, used: list[Capture], free: tuple[int, ...], weights: Array) -> Fit:
    try:
        return refine(model, _poses(used), _sightings(used), free, weights)
    except ValueError:
        raise Refused("the fit does not settle; check the intrinsics and the board's description") from None


def _disagreement(found: list[Capture], on_hand: bool) -> Refused:
    cause = diagnosis.likely_cause(_poses(found), [capture.readings for capture in found], on_hand)
    return Refused(f"the poses and the pictures disagree: {cause}")


def _wrong_size(board: Board, scale: float) -> Refused:
    side_mm = 1000 * board.square_m
    return Refused(
        f"wrong square size or unit: the arm's motion shows squares of {side_mm * scale:.3g} mm, not "
        f"{side_mm:g} mm; measure one and give it with --board, and give poses in metres"
    )


def _poses(captures: Sequence[Capture]) -> Array:
    return np.reshape([capture.base_from_hand for capture in captures], (-1, 4, 4))


def _sightings(captures: Sequence[Capture]) -> list[Sighting]:
    return [capture.readings[0] for capture in captures]

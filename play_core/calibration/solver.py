"""From captures to a calibration that has been checked, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from play_core.calibration import coverage, diagnosis
from play_core.calibration.board import Board
from play_core.calibration.first_guess import Guess, first_guess
from play_core.calibration.model_choice import WANTED, better_lens, final_fit, refined, wrong_size
from play_core.calibration.mounting import FARTHEST_CAMERA_M
from play_core.calibration.refinement import LENS, POSES, SCALE, Fit, Model
from play_core.calibration.solution import Capture, Refused, Solution, poses_of, residual, sightings_in
from play_core.geometry.lens import Lens
from play_core.geometry.poses import position_of

_OUTLIER_SURPRISE, _OUTLIER_PX = 60.0, 1.0
_FAR_OUT_PX = 30.0
_MOST_DROPPED = 1 / 3
_WORST_PICTURE_PX = 2.5
# In metres and radians: the worst arm that is believed, and the uncertainty that is refused.
_WORST_ARM = (0.005, np.radians(1.5))
_USELESS = (0.02, np.radians(2))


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
    used, loose = _without_outliers(read, model, POSES + SCALE + LENS * refine_lens)
    poses, sightings = poses_of(used), sightings_in(used)
    better = better_lens(used, loose, lens)
    if slipped := diagnosis.slip(better or loose, [capture.name for capture in used]):
        raise Refused(slipped)
    if ((better or loose).arm_error > _WORST_ARM).any() or len(used) < (1 - _MOST_DROPPED) * len(read):
        raise _disagreement(found, on_hand)
    if reason := coverage.undetermined(poses):
        raise Refused(f"once the captures that disagree are dropped, {reason}")

    fit, warnings = final_fit(used, loose, better, board, lens, refine_lens, trust_board)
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
    if error_m > WANTED[0] or error_rad > WANTED[1]:
        solution.warnings.append(f"{size}; more poses that differ more, or a larger board, would lessen that")
    return solution


def _checked_guess(
    found: list[Capture], board: Board, on_hand: bool | None, refine_lens: bool
) -> tuple[Guess, bool]:
    poses, readings = poses_of(found), [capture.readings for capture in found]
    if reason := coverage.undetermined(poses):
        raise Refused(reason)
    if (reach := np.median(np.linalg.norm(position_of(poses), axis=1))) > FARTHEST_CAMERA_M:
        raise Refused(
            f"the hand is {reach:.0f} from the base, as if in millimetres; give the poses in metres"
        )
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
        raise wrong_size(board, guess.scale)
    if diagnosis.is_inside_out(guess, best):
        raise Refused(diagnosis.inside_out(best))
    return guess, best


def _without_outliers(read: list[Capture], model: Model, free: tuple[int, ...]) -> tuple[list[Capture], Fit]:
    # What is far out goes first, since the fit is linear about each capture.
    misses_px = np.array([_miss_px(model, capture) for capture in read])
    usual_px = max(_OUTLIER_PX, np.median(misses_px))
    kept = np.flatnonzero(misses_px <= max(_FAR_OUT_PX, 6 * usual_px))
    weights = 1 / (1 + (misses_px[kept] / (3 * usual_px)) ** 4)
    while True:
        used = [read[index] for index in kept]
        fit = refined(model, used, free, weights)
        worst = int(fit.surprises.argmax())
        is_outlier = (
            fit.surprises[worst] > _OUTLIER_SURPRISE and _miss_px(fit.model, used[worst]) > _OUTLIER_PX
        )
        if not is_outlier or len(used) <= coverage.FEWEST_POSES:
            return used, fit
        model, kept, weights = fit.model, np.delete(kept, worst), np.delete(fit.weights, worst)


def _miss_px(model: Model, capture: Capture) -> float:
    expected_px = model.lens.project(model.points_m(poses_of([capture]), capture.readings[:1]))
    return float(np.abs(expected_px - capture.readings[0].pixels).max())


def _disagreement(found: list[Capture], on_hand: bool) -> Refused:
    cause = diagnosis.likely_cause(poses_of(found), [capture.readings for capture in found], on_hand)
    return Refused(f"the poses and the pictures disagree: {cause}")

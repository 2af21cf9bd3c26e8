"""Decides whether the stated lens and size of board hold, or what the captures show should replace them."""

from dataclasses import replace

import numpy as np

from play_core.calibration.board import Board
from play_core.calibration.refinement import LENS, POSES, SCALE, Fit, Model, refine
from play_core.calibration.solution import Capture, Refused, poses_of, sightings_in
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, angle_between, position_of

# In metres and radians.
_WRONG_LENS = (0.01, np.radians(1.5))
WANTED = (0.002, np.radians(0.3))
_PRINTER_SCALES = (0.8, 1.25)
"""A board may be this far from its stated size by printing alone. Beyond, it is another board."""
_CERTAIN_DEVIATIONS, _NOTABLE_SCALE = 4.0, 0.005
_LENS_SURPRISE, _KNOWN_FOCAL = 40.0, 0.01


def better_lens(used: list[Capture], loose: Fit, lens: Lens) -> Fit | None:
    """A fit with the lens free, if the captures both contradict the stated one and determine another."""
    try:
        fit = refined(replace(loose.model, lens=lens), used, POSES + SCALE + LENS, loose.weights)
    except Refused:
        return None
    change, spread = fit.change[LENS[0] :], fit.covariance[LENS[0] :, LENS[0] :]
    is_off = change @ np.linalg.solve(spread, change) > _LENS_SURPRISE
    return fit if is_off and fit.deviation(LENS[:1]) < _KNOWN_FOCAL else None


def final_fit(
    used: list[Capture],
    loose: Fit,
    better: Fit | None,
    board: Board,
    lens: Lens,
    refine_lens: bool,
    trust_board: bool,
) -> tuple[Fit, list[str]]:
    """Keeps the stated lens and size of board, but for what the captures clearly contradict."""
    # A wrong focal length looks much like a wrong size, so the size is judged with the better lens.
    stated = (
        refined(replace(loose.model, lens=lens), used, POSES + SCALE, loose.weights) if refine_lens else loose
    )
    warnings = _size_doubts(better or stated, board, trust_board)
    resized = bool(warnings) and not trust_board

    def settled(fit: Fit) -> Fit:
        if resized:
            return fit
        free = tuple(unknown for unknown in fit.free if unknown not in SCALE)
        return refined(replace(fit.model, scale=1.0), used, free, fit.weights)

    if better and refine_lens:
        return settled(better), warnings
    fit = settled(stated)
    if better:
        warnings += _lens_doubts(fit.model, settled(better).model)
    elif refine_lens:
        warnings.append("the captures do not determine better intrinsics, so the given ones are kept")
    return fit, warnings


def _lens_doubts(stated: Model, better: Model) -> list[str]:
    """Judged by how far the other lens would move the camera. Raises Refused if that is far."""
    poses = stated.mount_from_camera, better.mount_from_camera
    apart = np.array([np.linalg.norm(position_of(poses[0]) - position_of(poses[1])), angle_between(*poses)])
    (fx, _, cx), (_, _, cy), _ = better.lens.matrix
    doubt = (
        f"the pictures fit other intrinsics (focal length {fx:.0f} px, centre {cx:.0f}, {cy:.0f}), which "
        f"would move the camera by {1000 * apart[0]:.1f} mm and {np.degrees(apart[1]):.2f}°; "
        "correct them, or add --refine-intrinsics"
    )
    if (apart > _WRONG_LENS).any():
        raise Refused(doubt)
    return [doubt] if (apart > WANTED).any() else []


def _size_doubts(judge: Fit, board: Board, trust_board: bool) -> list[str]:
    """Whether the arm's motion clearly shows another size of board. Raises Refused if it is far off."""
    scale, deviation, side_mm = judge.model.scale, judge.deviation(SCALE), 1000 * board.square_m
    # The deviation is itself uncertain when the captures are few.
    certain = _CERTAIN_DEVIATIONS * deviation * (1 + 8 / (len(judge.weights) - 2) ** 2)
    if abs(np.log(scale)) < max(_NOTABLE_SCALE, certain):
        return []
    if not _PRINTER_SCALES[0] < scale < _PRINTER_SCALES[1]:
        raise wrong_size(board, scale)
    doubt = (
        f"wrong square size: the arm's motion shows {side_mm * scale:.1f} ± {side_mm * deviation:.1f} mm, "
        f"not {side_mm:g} mm, and the {'stated' if trust_board else 'measured'} size is used; "
        "check it with a ruler, and give it with --board"
    )
    return [doubt]


def refined(model: Model, used: list[Capture], free: tuple[int, ...], weights: Array) -> Fit:
    try:
        return refine(model, poses_of(used), sightings_in(used), free, weights)
    except ValueError:
        raise Refused("the fit does not settle; check the intrinsics and the board's description") from None


def wrong_size(board: Board, scale: float) -> Refused:
    side_mm = 1000 * board.square_m
    return Refused(
        f"wrong square size or unit: the arm's motion shows squares of {side_mm * scale:.1f} mm, not "
        f"{side_mm:g} mm; measure one and give it with --board, and give poses in metres"
    )

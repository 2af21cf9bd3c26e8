"""The position and yaw at which an object's points fill its outlines in several cameras."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, transform
from play_core.perception.feature_map import interpolate
from play_core.perception.silhouette import RADIUS_PX, SIDE_PX, Outline, Shape

# An outline farther than this from the shape's is something else: an occluder, a neighbour or a shadow.
_OUTLIER_PX = 2.0
_YAW_STEPS = 24
# A shape whose best yaw lowers the misfit by less than this looks the same from every side.
_MIN_YAW_CONTRAST = 0.06
# Yaws that fit within this share of that contrast are alike, as a box's two half turns are.
_ALIKE_SHARE = 0.4
# Placements are the same if their footprints agree this well. Open fingers allow as much, and the side
# that the demo's cameras did not see takes about as much from a symmetric shape.
_SAME_FOOTPRINT_M = 0.015
# Another placement that fits this nearly as well leaves the answer open, as when a handle is hidden.
_MIN_LEAD = 0.1
# So does one that fits this well, however far behind: a shape fits worse from the side that the demo hid.
_PLAUSIBLE_MISFIT = 0.3
# Derivatives are taken over a good part of a pixel, since outlines are no finer than that.
_NUDGE_PX = 0.2


@dataclass(frozen=True, eq=False)
class Fit:
    """A placement of a shape, with a `misfit` from 0 to 1.

    `margin_px` is how much wider the outlines are than the shape, whose depth lacks its very edges.
    `is_ambiguous` says that another yaw fits as well, and would put the object's parts elsewhere.
    """

    centre_m: Array
    yaw_rad: float = 0.0
    margin_px: float = 0.0
    misfit: float = 1.0
    is_ambiguous: bool = False


def fit_outlines(shape: Shape, outlines: Sequence[Outline], centre_m: Array) -> Fit:
    """Place the shape near `centre_m`, at any yaw. Of yaws that fit alike, the least is taken."""
    start = _settle(shape, outlines, Fit(centre_m), turn=False, rounds=1)
    yaws_rad = 2 * np.pi * np.fft.fftfreq(_YAW_STEPS)
    fits = [_settle(shape, outlines, replace(start, yaw_rad=yaw), turn=False, rounds=1) for yaw in yaws_rad]
    misfits = np.array([fit.misfit for fit in fits])
    dips = (misfits <= np.roll(misfits, 1)) & (misfits <= np.roll(misfits, -1))
    footprints_m = np.array([_footprint_m(shape, fit) for fit in fits])
    same = np.abs(footprints_m - footprints_m[misfits.argmin()]).max(axis=1) <= _SAME_FOOTPRINT_M
    contrast = np.percentile(misfits, 75) - misfits.min()
    if contrast < _MIN_YAW_CONTRAST and same[0]:
        fit = _settle(shape, outlines, fits[0], turn=False, rounds=2)
    else:
        alike = np.flatnonzero(dips & same & (misfits <= misfits.min() + _ALIKE_SHARE * contrast))
        fit = _settle(shape, outlines, fits[alike[np.argmin(np.abs(yaws_rad[alike]))]], turn=True, rounds=3)
    # The true yaw lies between two steps, so the best one's neighbours are no rivals.
    rivals = ~same & (np.cos(yaws_rad - yaws_rad[misfits.argmin()]) < np.cos(1.5 * yaws_rad[1]))
    close = (misfits < misfits.min() + _MIN_LEAD) | (dips & (misfits < _PLAUSIBLE_MISFIT))
    return replace(fit, is_ambiguous=bool((rivals & close).any()))


def _footprint_m(shape: Shape, fit: Fit) -> Array:
    """How far the placed shape reaches in each level direction."""
    angles_rad = np.linspace(0, 2 * np.pi, _YAW_STEPS, endpoint=False)
    placed_m = transform(shape.pose(fit.centre_m, fit.yaw_rad), shape.points_m)
    return np.asarray((placed_m[:, :2] @ [np.cos(angles_rad), np.sin(angles_rad)]).max(axis=0))


def _settle(shape: Shape, outlines: Sequence[Outline], fit: Fit, *, turn: bool, rounds: int) -> Fit:
    """Alternate between finding which points form the silhouettes and moving those onto the outlines."""
    for _ in range(rounds):
        pose = shape.pose(fit.centre_m, fit.yaw_rad)
        rims_m = [_rim_points_m(shape, outline.view.camera, pose) - shape.centre_m for outline in outlines]
        if not all(map(len, rims_m)):
            return replace(fit, misfit=1.0)
        fit = _fit_rims(shape, rims_m, outlines, fit, turn)
    return fit


def _rim_points_m(shape: Shape, camera: Camera, pose: Array) -> Array:
    """The shape's points along the edge of its silhouette, one for every other pixel of that edge."""
    silhouette = shape.draw(camera, pose).astype(np.uint8)
    contours, _ = cv2.findContours(silhouette, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return np.empty((0, 3))
    pixels = np.nan_to_num(camera.project(transform(pose, shape.points_m))[0], nan=-SIDE_PX)
    return np.asarray(shape.points_m[KDTree(pixels).query(np.concatenate(contours)[::2, 0])[1]])


def _fit_rims(
    shape: Shape, rims_m: Sequence[Array], outlines: Sequence[Outline], start: Fit, turn: bool
) -> Fit:
    """Solve for a step in x, y, z, margin and perhaps yaw, each in the pixels that it moves a rim by."""

    def moved(step_px: Array) -> Fit:
        centre_m = start.centre_m + step_px[:3] * shape.radius_m / RADIUS_PX
        yaw_rad = start.yaw_rad + (step_px[4] / RADIUS_PX if turn else 0.0)
        return Fit(centre_m, yaw_rad, start.margin_px + step_px[3])

    def residuals_px(step_px: Array) -> Array:
        fit = moved(step_px)
        rotation = Rotation.from_rotvec([0.0, 0.0, fit.yaw_rad]).as_matrix()
        distances_px = []
        for rim_m, outline in zip(rims_m, outlines, strict=True):
            pixels, _ = outline.view.camera.project(rim_m @ rotation.T + fit.centre_m)
            distances_px.append(interpolate(outline.distance_px, np.nan_to_num(pixels))[:, 0])
        return np.concatenate(distances_px, dtype=float) + fit.margin_px

    def jacobian(step_px: Array) -> Array:
        nudged = [residuals_px(step_px + nudge) for nudge in _NUDGE_PX * np.eye(len(step_px))]
        return np.asarray((np.array(nudged) - residuals_px(step_px)).T / _NUDGE_PX)

    # The rim of a small object is as ragged as its points are sparse.
    outlier_px = max(_OUTLIER_PX, shape.spacing_px / 2)
    solution = least_squares(
        residuals_px, np.zeros(4 + turn), jacobian, loss="cauchy", f_scale=outlier_px, max_nfev=6, ftol=1e-2
    )
    squares = (solution.fun / outlier_px) ** 2
    return replace(moved(solution.x), misfit=float(np.mean(squares / (1 + squares))))

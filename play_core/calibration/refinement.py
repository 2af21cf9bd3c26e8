"""Fits the camera's and the board's pose to every corner of every capture.

An arm reports its pose less exactly than a camera sees a board, and that error moves all corners of a capture
together. Plain least squares would take them for independent evidence. So each capture has a hidden error of
the hand's pose, which is eliminated from the normal equations, and whose usual size is estimated by
restricted maximum likelihood. Captures are weighted as by Student's t, so that a wrong one counts for little.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation

from play_core.calibration.detection import Sighting
from play_core.calibration.first_guess import holder_from_mount
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, invert, make_pose

# The unknowns: the camera's and the board's shift and turn, the logarithm of the scale, and the lens.
POSES, SCALE, LENS = tuple(range(12)), (12,), tuple(range(13, 19))
# How far each may plausibly move, which settles only what the captures leave open.
_PRIOR = np.array([*[10.0] * 12, 0.5, 0.2, 0.02, 0.1, 0.1, 0.5, 0.5])
_STEP = 1e-6
_ITERATIONS = 15
_DEGREES_OF_FREEDOM = 8
_FINEST_PX = 0.03
# The error of a usual arm, and the spread of its logarithm: few captures say little about their own noise.
_USUAL_ARM = np.array([0.0004, np.radians(0.06)])
_LOG_SPREAD = 1.5


@dataclass(frozen=True, eq=False)
class Model:
    on_hand: bool
    mount_from_camera: Array
    holder_from_board: Array
    scale: float
    lens: Lens

    def camera_from_board(self, base_from_hand: Array) -> Array:
        holder_from_camera = holder_from_mount(base_from_hand, self.on_hand) @ self.mount_from_camera
        return np.asarray(invert(holder_from_camera) @ self.holder_from_board)

    def points_m(self, base_from_hand: Array, sightings: Sequence[Sighting]) -> Array:
        """Where each capture's corners should be in the optical frame, all in one array."""
        poses = self.camera_from_board(base_from_hand).repeat([len(s.pixels) for s in sightings], axis=0)
        on_board_m = self.scale * np.concatenate([sighting.points_m for sighting in sightings])
        return np.asarray(np.einsum("nij,nj->ni", poses[:, :3, :3], on_board_m) + poses[:, :3, 3])

    def moved(self, free: Sequence[int], step: Array) -> "Model":
        change = np.zeros(len(_PRIOR))
        change[list(free)] = step
        camera, board = _small_poses(change[:12].reshape(2, 6))
        return Model(
            self.on_hand,
            self.mount_from_camera @ camera,
            self.holder_from_board @ board,
            self.scale * float(np.exp(change[12])),
            _moved_lens(self.lens, change[13:]) if change[13:].any() else self.lens,
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """A solution with what is known of its errors.

    Attributes:
        arm_error: The deviation of the hand's position (m) and orientation (rad), along each axis.
        surprises: Each capture's squared distance from the fit, in deviations; about 6 is usual.
        change, covariance: Of the `free` unknowns; the change is from the model that the fit began with.
        curvatures, slopes: Each capture's share of the normal equations, at the solution.
    """

    model: Model
    free: tuple[int, ...]
    arm_error: Array
    weights: Array
    surprises: Array
    change: Array
    covariance: Array
    curvatures: Array
    slopes: Array

    def deviation(self, unknowns: Sequence[int]) -> float:
        """The root mean square length of those unknowns' error."""
        return float(np.sqrt(sum(self.covariance[(i := self.free.index(one)), i] for one in unknowns)))

    def without(self, capture: int) -> Model:
        """The solution of all the other captures."""
        others = np.linalg.inv(self.covariance) - self.curvatures[capture]
        return self.model.moved(self.free, np.linalg.solve(others, self.slopes[capture]))

    def slip(self, first: int, pose: slice) -> tuple[float, Array]:
        """If that pose changed before capture `first`: the share of surprise explained, and the change."""
        coupling, slope = self.curvatures[first:, pose].sum(axis=0), self.slopes[first:, pose].sum(axis=0)
        step = -np.linalg.lstsq(
            coupling[:, pose] - coupling @ self.covariance @ coupling.T, slope, rcond=None
        )[0]
        return float(-slope @ step / max(self.weights @ self.surprises, 1.0)), step


def refine(
    model: Model, base_from_hand: Array, sightings: Sequence[Sighting], free: tuple[int, ...], weights: Array
) -> Fit:
    """Gauss-Newton on the `free` unknowns, from those weights of the captures."""
    prior, change = np.diag(_PRIOR[list(free)] ** -2), np.zeros(len(free))
    counts = np.array([sighting.pixels.size for sighting in sightings])
    for _ in range(_ITERATIONS):
        products = _products(model, base_from_hand, sightings, free)
        # What no pose of the board could explain is the picture's own noise.
        own = products[:, 6:, 6:] - _explained(products, np.zeros(6))
        variance_px = max(weights @ own[:, -1, -1] / (weights @ (counts - 6)), _FINEST_PX**2)
        products, own = products / variance_px, own / variance_px
        arm_error = _likeliest_arm_error(products, weights, prior)
        reduced = products[:, 6:, 6:] - _explained(products, arm_error.repeat(3) ** -2)
        for _ in range(5):
            weighted = reduced * weights[:, None, None]
            curvature, slope = weighted[:, :-1, :-1].sum(axis=0) + prior, weighted[:, :-1, -1].sum(axis=0)
            slope = slope + prior @ change
            step = -np.linalg.solve(curvature, slope)
            surprises = np.maximum(np.append(step, 1) @ (reduced - own) @ np.append(step, 1), 0)
            weights = (_DEGREES_OF_FREEDOM + 6) / (_DEGREES_OF_FREEDOM + surprises)
        model, change = model.moved(free, step), change + step
        if step @ curvature @ step < 0.01:
            break
    slopes = weighted[:, :-1] @ np.append(step, 1)
    covariance = np.linalg.inv(curvature)
    return Fit(model, free, arm_error, weights, surprises, change, covariance, weighted[:, :-1, :-1], slopes)


def _products(
    model: Model, base_from_hand: Array, sightings: Sequence[Sighting], free: Sequence[int]
) -> Array:
    """AᵀA for each capture, where A is its pixels' slopes by the hand's pose and the unknowns, and misses."""

    def pixels(model: Model, base_from_hand: Array) -> Array:
        return model.lens.project(model.points_m(base_from_hand, sightings)).ravel()

    here = pixels(model, base_from_hand)
    nudged = [pixels(model, base_from_hand @ nudge) for nudge in _small_poses(_STEP * np.eye(6))]
    nudged += [pixels(model.moved(free, nudge), base_from_hand) for nudge in _STEP * np.eye(len(free))]
    misses = here - np.concatenate([sighting.pixels for sighting in sightings]).ravel()
    columns = np.column_stack([*((np.array(nudged) - here) / _STEP), misses])
    parts = np.split(columns, np.cumsum([sighting.pixels.size for sighting in sightings])[:-1])
    return np.array([part.T @ part for part in parts])


def _explained(products: Array, stiffness: Array) -> Array:
    """The part of the products that an error of the hand takes up, if its precisions are `stiffness`."""
    coupling = products[:, :6, 6:]
    return np.asarray(
        coupling.swapaxes(1, 2) @ np.linalg.solve(products[:, :6, :6] + np.diag(stiffness), coupling)
    )


def _likeliest_arm_error(products: Array, weights: Array, prior: Array) -> Array:
    def cost(log_factors: Array) -> float:
        variances = (_USUAL_ARM * np.exp(log_factors)).repeat(3) ** 2
        total = np.tensordot(weights, products[:, 6:, 6:] - _explained(products, 1 / variances), 1)
        curvature, slope = total[:-1, :-1] + prior, total[:-1, -1]
        misfit = total[-1, -1] - slope @ np.linalg.solve(curvature, slope)
        spread = np.linalg.slogdet(np.eye(6) + products[:, :6, :6] * variances)[1].sum()
        return float(
            misfit + spread + np.linalg.slogdet(curvature)[1] + np.sum((log_factors / _LOG_SPREAD) ** 2)
        )

    found = minimize(
        cost, np.zeros(2), method="L-BFGS-B", bounds=[(-3, 6)] * 2, options={"eps": 1e-3, "ftol": 1e-5}
    )
    return np.asarray(_USUAL_ARM * np.exp(found.x))


def _small_poses(steps: Array) -> Array:
    return make_pose(steps[:, :3], Rotation.from_rotvec(steps[:, 3:]))


def _moved_lens(lens: Lens, change: Array) -> Lens:
    """Focal length, aspect, centre (in focal lengths) and the first two radial coefficients."""
    matrix = lens.matrix.copy()
    matrix[:2, 2] += change[2:4] * matrix[0, 0]
    matrix[[0, 1], [0, 1]] *= np.exp([change[0], change[0] + change[1]])
    model, coefficients = (
        (lens.model, lens.coefficients.copy()) if lens.is_distorted else ("plumb_bob", np.zeros(5))
    )
    coefficients[:2] += change[4:]
    return replace(lens, matrix=matrix, model=model, coefficients=coefficients)

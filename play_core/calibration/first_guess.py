"""A closed-form solution that needs no start, and that wrong captures and wrong readings do not upset.

Both mounts obey one equation. The camera is fixed to its mount and the board to its holder, one of which is
the hand and the other the base:

    holder_from_mount · mount_from_camera · camera_from_board = holder_from_board
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from play_core.calibration.detection import Sighting
from play_core.geometry.poses import Array, angle_between, invert, make_pose, position_of

_TRIALS = 400
_AGREEING_RAD = np.radians(8)
_AGREEING_M = 0.002
# Holds the scale at one where the poses say nothing of it, as one more equation of this length would.
_SCALE_PULL_M = 0.002


@dataclass(frozen=True, eq=False)
class Guess:
    """`scale` is the board's size as the arm's motion shows it, over its stated size."""

    mount_from_camera: Array
    holder_from_board: Array
    scale: float
    sightings: list[Sighting]
    misses_rad: Array
    misses_m: Array


def holder_from_mount(base_from_hand: Array, on_hand: bool) -> Array:
    return base_from_hand if on_hand else invert(base_from_hand)


def first_guess(base_from_hand: Array, readings: Sequence[Sequence[Sighting]], on_hand: bool) -> Guess:
    """Rotations first, which neither units nor the board's size affect. Picks a reading of each capture."""
    arm = holder_from_mount(base_from_hand, on_hand)
    most = max(map(len, readings))
    seen = np.array([[one[k % len(one)].camera_from_board for k in range(most)] for one in readings])
    camera, board, chosen, misses_rad = _rotations(arm[:, :3, :3], seen[..., :3, :3])
    sightings = [one[k % len(one)] for one, k in zip(readings, chosen, strict=True)]

    # Linear in the camera's position, the board's position and the scale's excess over one.
    reach_m = np.einsum("nij,nj->ni", arm[:, :3, :3] @ camera, position_of(seen[np.arange(len(arm)), chosen]))
    rows = np.concatenate([arm[:, :3, :3], np.tile(-np.eye(3), (len(arm), 1, 1)), reach_m[..., None]], axis=2)
    sums_m = -position_of(arm) - reach_m
    weights = agreeing = np.where(misses_rad < max(_AGREEING_RAD, np.median(misses_rad)), 1.0, 0.01)
    for _ in range(20):
        unknowns = np.linalg.lstsq(
            np.vstack([*(rows * weights[:, None, None]), _SCALE_PULL_M * np.eye(7)[6]]),
            np.append(sums_m * weights[:, None], 0.0),
            rcond=None,
        )[0]
        misses_m = np.linalg.norm(rows @ unknowns - sums_m, axis=1)
        weights = agreeing / np.hypot(1, misses_m / max(_AGREEING_M, np.median(misses_m)))
    poses = make_pose(unknowns[:6].reshape(2, 3))
    poses[:, :3, :3] = camera, board
    return Guess(poses[0], poses[1], float(1 + unknowns[6]), sightings, misses_rad, misses_m)


def _rotations(arm: Array, seen: Array) -> tuple[Array, Array, Array, Array]:
    """The camera's and the board's rotation that most captures agree on, by trying threes of them."""
    count, most = seen.shape[:2]
    products = np.einsum("nij,nrlk->nrikjl", arm, seen).reshape(count, most, 9, 9)
    rng = np.random.default_rng(0)
    threes = rng.random((_TRIALS, count)).argsort(axis=1)[:, :3]
    sums = products[threes, rng.integers(most, size=threes.shape)].sum(axis=1)
    for _ in range(3):
        # The entries of the two rotations are the leading singular vectors of the sum (Shah, 2013).
        left, _, right = np.linalg.svd(sums)
        cameras, boards = _nearest_rotation(right[:, 0]), _nearest_rotation(left[..., 0])
        misses_rad = angle_between((arm @ cameras[:, None])[:, :, None] @ seen, boards[:, None, None])
        best = np.minimum(misses_rad.min(axis=2), _AGREEING_RAD).sum(axis=1).argmin()
        chosen, nearest_rad = misses_rad[best].argmin(axis=1), misses_rad[best].min(axis=1)
        agreeing = np.flatnonzero(nearest_rad <= max(_AGREEING_RAD, np.median(nearest_rad)))
        sums = products[agreeing, chosen[agreeing]].sum(axis=0, keepdims=True)
    return cameras[best], boards[best], chosen, nearest_rad


def _nearest_rotation(entries: Array) -> Array:
    """To matrices (N, 9) that are known but for their size and sign."""
    left, _, right = np.linalg.svd(entries.reshape(-1, 3, 3))
    return np.asarray(left @ right * np.linalg.det(left @ right)[:, None, None])

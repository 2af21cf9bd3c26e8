"""Finds a board's corners in a picture, and the poses that they allow."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from play_core.calibration.board import Board
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, angle_between, make_pose, transform

_FEWEST_CORNERS = 8
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.001)
# A corner is wrong if it is this many medians, and this far, from where the others put it.
_STRAY_MEDIANS, _STRAY_PX = 4.0, 0.5
_SAME_POSE_RAD = np.radians(2)


@dataclass(frozen=True, eq=False)
class Sighting:
    """One reading of a picture: which points of the board (N, 3) are at which raw pixels (N, 2).

    `error_px` is the root mean square distance that the pose leaves, which no arm pose has a part in.
    """

    points_m: Array
    pixels: Array
    camera_from_board: Array
    error_px: float


def find_board(rgb: Array, board: Board, lens: Lens) -> list[Sighting]:
    """Every reading of the board that the picture alone cannot rule out, best first, if it is there."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    if board.kind == "marker":
        found = _marker(grey, board, lens)
    else:
        found = (_charuco if board.kind == "charuco" else _chessboard)(grey, board)
    return sightings_of(board.corners_m[found[0]], found[1], board, lens) if found else []


def sightings_of(points_m: Array, pixels: Array, board: Board, lens: Lens) -> list[Sighting]:
    """A chessboard may be turned about, and a small flat pattern tilted either way, and look the same."""
    fits = _planar_poses(points_m, pixels, lens)
    if fits and len(points_m) > _FEWEST_CORNERS:
        misses_px = np.linalg.norm(
            lens.project(transform(fits[0].camera_from_board, points_m)) - pixels, axis=1
        )
        good = misses_px < max(_STRAY_PX, _STRAY_MEDIANS * np.median(misses_px))
        fits = fits if good.all() else _planar_poses(points_m[good], pixels[good], lens)
    turns = make_pose(
        np.zeros((len(board.turns), 3)), Rotation.from_rotvec(np.outer(board.turns, [0, 0, np.pi / 2]))
    )
    return [
        Sighting(transform(turn, fit.points_m), fit.pixels, fit.camera_from_board @ turn.T, fit.error_px)
        for fit in fits
        for turn in turns
    ]


def _planar_poses(points_m: Array, pixels: Array, lens: Lens) -> list[Sighting]:
    if len(points_m) < 4 or np.linalg.matrix_rank(points_m - points_m[0], tol=1e-6) < 2:
        return []
    problem = (points_m, lens.normalised(pixels), np.eye(3), np.zeros(5))
    fits: list[Sighting] = []
    for start in zip(*cv2.solvePnPGeneric(*problem, flags=cv2.SOLVEPNP_IPPE)[1:3], strict=True):
        until = (_UNTIL[0], 50, 1e-12)
        rotation, position_m = cv2.solvePnPRefineLM(*problem, start[0], start[1], until)
        if np.isfinite([rotation, position_m]).all() and position_m[2, 0] > 0:
            pose = make_pose(position_m.ravel(), Rotation.from_rotvec(rotation.ravel()))
            misses_px = lens.project(transform(pose, points_m)) - pixels
            fits.append(Sighting(points_m, pixels, pose, float(np.sqrt(2 * np.mean(misses_px**2)))))
    fits.sort(key=lambda fit: fit.error_px)
    if fits[1:] and (
        fits[1].error_px > 3 * fits[0].error_px + 1
        or angle_between(fits[0].camera_from_board, fits[1].camera_from_board) < _SAME_POSE_RAD
    ):
        return fits[:1]
    return fits


def _charuco(grey: Array, board: Board) -> tuple[Array, Array] | None:
    pixels, ids, _, _ = cv2.aruco.CharucoDetector(board.charuco).detectBoard(grey)
    if ids is None or len(ids) < _FEWEST_CORNERS:
        return None
    # Refined again, since some releases of OpenCV return these half a pixel off.
    return ids.ravel(), _refined(grey, pixels, 0.14)


def _chessboard(grey: Array, board: Board) -> tuple[Array, Array] | None:
    size = (board.columns, board.rows)
    quick = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, pixels = cv2.findChessboardCorners(grey, size, flags=quick)
    if not found:
        found, pixels = cv2.findChessboardCornersSB(grey, size)
    if not found:
        return None
    grid = pixels.reshape(board.rows, board.columns, 2)
    if np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0:
        grid = grid[:, ::-1]  # Numbered as from behind.
    return np.arange(len(board.corners_m)), _refined(grey, grid, 0.3)


def _refined(grey: Array, pixels: Array, share: float) -> Array:
    """To a fraction of a pixel, in a window that reaches that share of the way to the next corner."""
    pixels = np.array(pixels, np.float32).reshape(-1, 2)
    spacing_px = np.median(KDTree(pixels).query(pixels, 2)[0][:, 1])
    reach_px = int(np.clip(round(share * spacing_px), 2, 15))
    return cv2.cornerSubPix(grey, pixels, (reach_px, reach_px), (-1, -1), _UNTIL).reshape(-1, 2).astype(float)


def _marker(grey: Array, board: Board, lens: Lens) -> tuple[Array, Array] | None:
    quads, ids, _ = cv2.aruco.ArucoDetector(board.dictionary).detectMarkers(grey)
    if ids is None:
        return None
    wanted = [quad for quad, one in zip(quads, ids.ravel(), strict=True) if board.marker_id in (None, one)]
    if len(wanted) != 1:
        return None
    quad = wanted[0].reshape(4, 2).astype(float)
    for _ in range(2):
        quad = _on_edges(grey, quad, board.dictionary.markerSize + 2, lens)
    return (np.arange(4), quad) if np.isfinite(quad).all() else None


def _on_edges(grey: Array, quad: Array, cells: int, lens: Lens) -> Array:
    """Where lines fitted to the four edges meet. Blur rounds a lone corner, but leaves an edge in place."""
    sides = np.roll(quad, -1, axis=0) - quad
    lengths_px = np.linalg.norm(sides, axis=1)
    across_px = np.linspace(-1, 1, 25) * np.clip(0.45 * lengths_px.min() / cells, 2.0, 6.0)
    image, focal_px, lines = grey.astype(np.float32), lens.matrix[0, 0], []
    for start, side, length_px in zip(quad, sides, lengths_px, strict=True):
        outward = np.array([side[1], -side[0]]) / length_px
        along = start + np.linspace(0.08, 0.92, 40)[:, None] * side
        where = (along[:, None] + across_px[:, None] * outward).astype(np.float32)
        levels = cv2.remap(
            image, where[..., 0], where[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        rise = np.maximum(np.diff(levels, axis=1), 0) ** 2 + 1e-9
        edge = along + (rise @ (across_px[1:] + across_px[:-1]) / 2 / rise.sum(axis=1))[:, None] * outward
        # Edges are straight only once they are undistorted.
        edge = lens.normalised(edge) * focal_px
        dx, dy, x, y = (
            cv2.fitLine(edge.astype(np.float32), cv2.DIST_HUBER, 0.3, 0.001, 0.001).ravel().tolist()
        )
        lines.append(np.cross([x, y, 1], [x + dx, y + dy, 1]))
    meeting = np.cross(np.roll(lines, 1, axis=0), lines)
    return lens.project(meeting * [1, 1, focal_px])

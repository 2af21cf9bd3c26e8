"""Made-up rigs with a known camera pose, seen through OpenCV's own projection."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from play_core.calibration.board import Board, parse_board
from play_core.calibration.detection import sightings_of
from play_core.calibration.solution import Capture
from play_core.geometry.lens import Lens
from play_core.geometry.poses import angle_between, invert, make_pose, position_of, transform

LENS = Lens(
    640, 480, np.array([[580, 0, 322], [0, 582, 236], [0, 0, 1]]), "plumb_bob", [-0.1, 0.04, 1e-3, 0, 0]
)
CHARUCO, CHESSBOARD, TAG = Board(), parse_board("chessboard 8x6 28mm"), parse_board("apriltag 36h11 100mm")


@dataclass
class World:
    on_hand: bool
    mount_from_camera: np.ndarray
    base_from_hand: np.ndarray
    camera_from_board: np.ndarray
    rng: np.random.Generator

    def captures(self, board=CHARUCO, lens=LENS, printed=1.0, noise_px=0.1):
        """Seen through LENS and read with `lens`. A chessboard's corners are numbered from either end."""
        found = []
        for number, (hand, seen) in enumerate(zip(self.base_from_hand, self.camera_from_board, strict=True)):
            points_m = transform(seen, printed * board.corners_m)
            pixels = cv2.projectPoints(points_m, np.zeros(3), np.zeros(3), LENS.matrix, LENS.coefficients)[0]
            pixels = self.rng.normal(pixels.reshape(-1, 2), noise_px)
            if board.kind == "chessboard" and self.rng.random() < 0.5:
                pixels = pixels[::-1].copy()
            found.append(Capture(str(number), hand, sightings_of(board.corners_m, pixels, board, lens)))
        return found

    def error(self, mount_from_camera):
        """In millimetres and degrees."""
        apart_m = np.linalg.norm(position_of(mount_from_camera) - position_of(self.mount_from_camera))
        return 1000 * apart_m, np.degrees(angle_between(mount_from_camera, self.mount_from_camera))


def make_world(seed, on_hand, count=16, turns_deg=(30, 30, 50), range_m=(0.4, 0.7), arm_noise=1.0):
    rng = np.random.default_rng(seed)
    carried = make_pose(
        rng.uniform([-0.08, -0.08, -0.12], [0.08, 0.08, -0.03]), Rotation.random(random_state=rng)
    )
    standing = make_pose(rng.uniform([0.6, -0.4, 0], [1.0, 0.4, 0.5]), Rotation.random(random_state=rng))
    places_m = np.c_[rng.uniform(-0.15, 0.15, (count, 2)), np.ones(count)] * rng.uniform(*range_m, (count, 1))
    seen = make_pose(places_m, Rotation.from_rotvec(rng.uniform(-1, 1, (count, 3)) * turns_deg, degrees=True))
    hands = standing @ (invert(seen) if on_hand else seen) @ invert(carried)
    errors = arm_noise * rng.normal(0, [0.0003] * 3 + [0.0007] * 3, (count, 6))
    reported = hands @ make_pose(errors[:, :3], Rotation.from_rotvec(errors[:, 3:]))
    return World(on_hand, carried if on_hand else standing, reported, seen, rng)


def with_poses(captures, poses):
    return [replace(capture, base_from_hand=pose) for capture, pose in zip(captures, poses, strict=True)]


def photograph(board, camera_from_board, lens=LENS):
    """A raw RGB picture of the board on white, drawn at twice the size for smooth edges."""
    pattern = board.pattern(240 if board.kind == "marker" else 96)
    pixel_m = board.size_m[0] / pattern.shape[1]
    corner_m = (pixel_m - board.size_m) / 2
    on_board = np.array([[pixel_m, 0, corner_m[0]], [0, pixel_m, corner_m[1]], [0, 0, 1]])
    doubled = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]) @ lens.matrix
    homography = doubled @ camera_from_board[:3, [0, 1, 3]] @ on_board
    large = cv2.warpPerspective(pattern, homography, (2 * lens.width, 2 * lens.height), borderValue=255)
    grey = cv2.resize(large, (lens.width, lens.height), interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(lens.distorted(cv2.GaussianBlur(grey, (3, 3), 0.6)), cv2.COLOR_GRAY2RGB)

"""Pick-and-place motion from overlapping minimum-jerk strokes, the way that a person's reach is built."""

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.geometry.poses import Array, make_pose, position_of, rotation_of
from play_core.motion.chunk import Chunk

PERIOD_S = 1 / 15
_SHORTEST_STROKE_S = 0.55
MEAN_SPEED_M_S = 0.36
_MEAN_TURN_RATE_RAD_S = 0.9
_OVERLAP_S = 0.3
"""A stroke has under a tenth of its way left this long before its end, so corners stay tight."""


def pick_and_place(home: Array, grasp: Array, release: Array, carry_height_m: float, load_m: Array) -> Chunk:
    """From home and back, going straight down to and up from the grasp and the release."""
    above_grasp, above_release = grasp.copy(), release.copy()
    above_grasp[2, 3] = above_release[2, 3] = carry_height_m
    reach = _path([home, above_grasp, grasp])
    carry = _path([grasp, above_grasp, above_release, release])[1:]
    leave = _path([release, above_release, home])[1:]
    poses = np.concatenate([reach, carry, leave])
    knots = np.arange(len(poses))
    grasping = (knots >= len(reach) - 1) & (knots < len(reach) + len(carry) - 1)
    return Chunk(knots * PERIOD_S, poses, grasping, (load_m,))


def _path(corners: list[Array]) -> Array:
    """Poses one period apart, from rest to rest. The hand turns only about the vertical."""
    poses = np.array(corners)
    moves_m = np.diff(position_of(poses), axis=0)
    # Yaw is counted from straight ahead, so that the wrist never takes the way round through its limit.
    turns_rad = np.diff(np.arctan2(poses[:, 1, 0], poses[:, 0, 0]))
    progress = stroke_progress(np.linalg.norm(moves_m, axis=1), np.abs(turns_rad))
    turn = Rotation.from_rotvec(np.outer(progress @ turns_rad, (0, 0, 1)))
    return make_pose(position_of(poses[0]) + progress @ moves_m, turn * rotation_of(poses[0]))


def stroke_progress(lengths_m: Array, turns_rad: Array, speed_m_s: float = MEAN_SPEED_M_S) -> Array:
    """How much of each of a run of strokes is done, from 0 to 1, in rows one period apart."""
    durations_s = _SHORTEST_STROKE_S + np.maximum(lengths_m / speed_m_s, turns_rad / _MEAN_TURN_RATE_RAD_S)
    starts_s = np.r_[0, np.cumsum(durations_s - _OVERLAP_S)[:-1]]
    end_s = starts_s[-1] + durations_s[-1]
    times_s = np.linspace(0, end_s, int(np.ceil(end_s / PERIOD_S)) + 1)
    phase = np.clip((times_s[:, None] - starts_s) / durations_s, 0, 1)
    return np.asarray(phase**3 * (10 - 15 * phase + 6 * phase**2))

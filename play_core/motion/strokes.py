"""Checks a chunk's form, and cuts it at gripper changes into strokes that run from rest to rest."""

from dataclasses import dataclass

import numpy as np

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, angle_between, poses_at, position_of, rotation_of
from play_core.motion.chunk import Chunk

_DWELL_M = 0.002
_DWELL_RAD = 0.02
_SETTLE_S = 0.15
_KNOT_PERIOD_S = 1 / 15
_MIN_INTERVALS = 6
_CORNER_M = 0.004
_CORNER_RAD = 0.04


@dataclass(frozen=True, eq=False)
class Stroke:
    """Poses with no gripper change between them.

    Attributes:
        times_s: The fastest that they may be followed, from 0.
        chunk_times_s: Where each is in its chunk, for refusals to name.
    """

    times_s: Array
    chunk_times_s: Array
    base_from_tcp: Array


def check_form(chunk: Chunk, grasping: bool) -> None:
    """Refuse a chunk that breaks its type's contract. `grasping` is the gripper's last command."""
    count = chunk.times_s.size
    shapes = (chunk.times_s.shape, chunk.base_from_tcp.shape, chunk.grasping.shape)
    if count == 0 or shapes != ((count,), (count, 4, 4), (count,)):
        raise MotionRefused(f"times, poses and gripper commands have shapes {shapes}, not N, N×4×4 and N")
    if chunk.grasping.dtype != bool:
        raise MotionRefused(f"gripper commands are {chunk.grasping.dtype}, not bool")
    finite = np.isfinite(chunk.times_s) & np.isfinite(chunk.base_from_tcp).all(axis=(1, 2))
    if not finite.all():
        raise MotionRefused(f"knot {finite.argmin()} of the chunk is not finite")
    rising = np.append(abs(chunk.times_s[0]) < 1e-9, np.diff(chunk.times_s) > 0)
    if not rising.all():
        knot = rising.argmin()
        raise MotionRefused(f"times must rise from 0, but knot {knot} is at {chunk.times_s[knot]:g} s")
    turns = np.clip(chunk.base_from_tcp[:, :3, :3], -2, 2)
    rigid = (
        (np.abs(turns @ turns.swapaxes(1, 2) - np.eye(3)).max(axis=(1, 2)) < 1e-3)
        & (np.linalg.det(turns) > 0)
        & (np.abs(chunk.base_from_tcp[:, 3] - [0, 0, 0, 1]).max(axis=1) < 1e-6)
    )
    if not rigid.all():
        raise MotionRefused(f"the pose at {chunk.times_s[rigid.argmin()]:.2f} s is not a rigid transform")

    grasps = int(chunk.grasping[gripper_changes(chunk, grasping)].sum())
    if len(chunk.loads_m) not in (0, grasps):
        raise MotionRefused(f"the chunk has {len(chunk.loads_m)} loads for {grasps} grasps")
    for index, load_m in enumerate(chunk.loads_m):
        if load_m.size and not (load_m.shape[1:] == (3,) and np.isfinite(load_m).all()):
            raise MotionRefused(f"load {index} of the chunk is not M×3 finite points")


def gripper_changes(chunk: Chunk, grasping: bool) -> Array:
    """The knots at which the gripper grasps or opens."""
    return np.flatnonzero(chunk.grasping != np.append(grasping, chunk.grasping[:-1]))


def split(chunk: Chunk, grasping: bool) -> list[Stroke]:
    """One stroke more than there are gripper changes. Dwells around a change are cut short."""
    bounds = [0, *gripper_changes(chunk, grasping), len(chunk.times_s) - 1]
    strokes = []
    for index in range(len(bounds) - 1):
        knots = slice(bounds[index], bounds[index + 1] + 1)
        times_s, poses = chunk.times_s[knots].astype(float), chunk.base_from_tcp[knots].astype(float)
        kept = np.ones(len(poses), dtype=bool)
        steps_s = np.diff(times_s, prepend=times_s[0])
        if index > 0:
            kept[1 : min(_dwell(poses), len(poses) - 1)] = False
        arrival = len(poses) - _dwell(poses[::-1])
        if index < len(bounds) - 2 and arrival < len(poses) - 1:
            kept[arrival + 1 : -1] = False
            steps_s[-1] = min(times_s[-1] - times_s[arrival], _SETTLE_S)
        strokes.append(Stroke(np.cumsum(steps_s[kept]), times_s[kept], poses[kept]))
    return strokes


def _dwell(poses: Array) -> int:
    """How many poses, from the first on, stay at the first."""
    still = (distance_between(poses, poses[0]) < _DWELL_M) & (angle_between(poses, poses[0]) < _DWELL_RAD)
    return int(np.append(still, False).argmin())


def distance_between(a: Array, b: Array) -> Array:
    return np.asarray(np.linalg.norm(position_of(a) - position_of(b), axis=-1))


def led_in(stroke: Stroke, base_from_tcp: Array, speed_m_s: float) -> Stroke:
    """The stroke, begun at a pose close to its first."""
    first = stroke.base_from_tcp[0]
    lead_s = max(distance_between(first, base_from_tcp) / speed_m_s, angle_between(first, base_from_tcp))
    if lead_s < 1e-4:
        return stroke
    return Stroke(
        np.append(0.0, stroke.times_s + lead_s),
        np.append(stroke.chunk_times_s[0], stroke.chunk_times_s),
        np.concatenate([base_from_tcp[None], stroke.base_from_tcp]),
    )


def slowed(stroke: Stroke, speed_m_s: float, speed_rad_s: float) -> Stroke:
    """The stroke with no step faster than those speeds, so that even times give closely spaced poses."""
    before, after = stroke.base_from_tcp[:-1], stroke.base_from_tcp[1:]
    least_s = np.maximum(
        distance_between(before, after) / speed_m_s, angle_between(before, after) / speed_rad_s
    )
    steps_s = np.maximum(np.diff(stroke.times_s), np.maximum(least_s, 1e-6))
    if len(steps_s):
        steps_s *= max(_KNOT_PERIOD_S / steps_s.sum(), 1.0)
    return Stroke(np.append(0.0, np.cumsum(steps_s)), stroke.chunk_times_s, stroke.base_from_tcp)


def resampled(stroke: Stroke) -> Stroke:
    """The stroke at even times, close enough to miss none of its poses and to round corners only slightly."""
    if len(stroke.times_s) == 1:
        return stroke
    intervals = max(round(stroke.times_s[-1] / _KNOT_PERIOD_S), _MIN_INTERVALS)
    for factor in (1, 2, 4, 8):
        even = interpolated(stroke, np.linspace(0, stroke.times_s[-1], intervals * factor + 1))
        poses, passed = even.base_from_tcp, interpolated(even, stroke.times_s).base_from_tcp
        turns = rotation_of(poses)
        # A cubic B-spline passes a corner at up to a quarter of its control points' second difference.
        corners_m = np.linalg.norm(np.diff(position_of(poses), 2, axis=0), axis=1) / 4
        corners_rad = np.linalg.norm(np.diff((turns[1:] * turns[:-1].inv()).as_rotvec(), axis=0), axis=1) / 4
        miss_m = max(corners_m.max(), distance_between(passed, stroke.base_from_tcp).max())
        miss_rad = max(corners_rad.max(), angle_between(passed, stroke.base_from_tcp).max())
        if miss_m < _CORNER_M and miss_rad < _CORNER_RAD:
            break
    return even


def interpolated(stroke: Stroke, times_s: Array) -> Stroke:
    chunk_times_s = np.interp(times_s, stroke.times_s, stroke.chunk_times_s)
    return Stroke(times_s, chunk_times_s, poses_at(times_s, stroke.times_s, stroke.base_from_tcp))

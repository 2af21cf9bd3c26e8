"""Leaves a running motion: by braking along it, or by turning onto another chunk."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from play_core.errors import MotionRefused
from play_core.geometry.poses import Array, angle_between
from play_core.motion import strokes
from play_core.motion.chunk import Chunk
from play_core.motion.gate import Gate, Move, Plan
from play_core.motion.path import check_positions
from play_core.motion.rates import PERIOD_S, RateLimits
from play_core.motion.scene import Scene

# Jerk is a third difference, so it reaches this many targets back.
_HISTORY = 3
_BRAKING_PERIODS = (2, 4, 6, 9, 13, 18, 25, 35, 50, 70, 100, 150)
_EASING_PERIODS = 3
_FADE_PERIODS = (20, 30, 45, 70, 100, 150)
_MAX_LATENESS_S = 1.0
_METRES_A_RADIAN = 0.1


def braked(positions_rad: Array, row: int, limits: RateLimits) -> Array:
    """The targets up to `row`, then the quickest stop along the same path that the limits allow.

    Time is slowed to a halt, so the arm goes nowhere that was not checked, and nowhere faster.
    """
    last = len(positions_rad) - 1
    # A fade may be using all the acceleration that there is, and then braking has to wait for it.
    for start in range(row, last, _HISTORY):
        rows = np.arange(start - _HISTORY, start + _BRAKING_PERIODS[-1])
        motion = CubicSpline(rows, positions_rad.take(rows, axis=0, mode="clip"))
        for periods in _BRAKING_PERIODS:
            # Unless the deceleration eases in and out, the jerk limit makes the stop take twice as long.
            paces = np.pad(np.linspace(1, 0, periods + 1)[1:-1], _EASING_PERIODS, constant_values=(1, 0))
            paces = np.convolve(paces[1:], np.ones(_EASING_PERIODS) / _EASING_PERIODS, mode="valid")
            stop_rad = motion(np.minimum(start + paces.cumsum(), last))
            if limits.worst(_in_context(positions_rad, start, np.vstack([stop_rad, stop_rad[-1]]))) is None:
                return np.vstack([positions_rad[: start + 1], stop_rad])
    return positions_rad


def replaced(gate: Gate, running: Move, row: int, chunk: Chunk, scene: Scene) -> Plan:
    """A plan whose first move keeps the targets up to `row`, and then fades into the chunk.

    The chunk is planned from rest at that row. The fade's weight has no slope or curvature at either end,
    so speed and acceleration carry over; it leaves both checked paths, and is checked itself.
    """
    positions_rad, start_rad = running.positions_rad, running.positions_rad[row]
    first, *rest = gate.plan(_caught_up(gate, chunk, start_rad, scene.grasping), start_rad, scene)
    assert isinstance(first, Move)
    new_rad = first.positions_rad

    def joined(fade_rad: Array, near: Array, skipped: int) -> Plan:
        after = slice(skipped + len(fade_rad) + 1, None)
        targets_rad = np.vstack([positions_rad[: row + 1], fade_rad, new_rad[after]])
        return [Move(targets_rad, np.concatenate([running.near[: row + 1], near, first.near[after]])), *rest]

    if row == len(positions_rad) - 1:
        return joined(new_rad[:0], first.near[:0], 0)

    # A start from rest lags behind the moving arm. Skipping that much of it spares the arm a dip in speed.
    middle = _FADE_PERIODS[0] // 2
    gaps_rad = new_rad.take(middle + np.arange(_FADE_PERIODS[0]), axis=0, mode="clip")
    gaps_rad -= positions_rad.take(row + middle, axis=0, mode="clip")
    lag = int(np.linalg.norm(gaps_rad, axis=1).argmin())
    stopping_rad = braked(positions_rad, row, gate.braking_limits)
    for periods in _FADE_PERIODS:
        rows = np.arange(1, periods + _HISTORY + 1)
        share = np.minimum(rows / periods, 1)[:, None]
        weight = share**3 * (10 - 15 * share + 6 * share**2)
        for old_rad, skipped in ((positions_rad, lag), (stopping_rad, 0)):
            fade_rad = (1 - weight) * old_rad.take(row + rows, axis=0, mode="clip")
            fade_rad += weight * new_rad.take(skipped + rows, axis=0, mode="clip")
            try:
                near = _check_fade(gate, _in_context(positions_rad, row, fade_rad), scene)
            except MotionRefused as error:
                reason = str(error)
            else:
                return joined(fade_rad, near[_HISTORY:], skipped)
    raise MotionRefused(f"the arm cannot turn onto the chunk: {reason}")


def _in_context(positions_rad: Array, row: int, following_rad: Array) -> Array:
    history = np.arange(row - _HISTORY + 1, row + 1)
    return np.vstack([positions_rad.take(history, axis=0, mode="clip"), following_rad])


def _check_fade(gate: Gate, fade_rad: Array, scene: Scene) -> Array:
    """Which rows are near a surface. Raises MotionRefused."""
    times_s = np.maximum(np.arange(len(fade_rad)) - _HISTORY + 1, 0) * PERIOD_S
    rows = np.arange(len(fade_rad))
    excess = gate.braking_limits.worst(fade_rad)
    if excess is None:
        check_positions(fade_rad, times_s, gate.kinematics, gate.safety.joint_margin_rad)
        nearness = gate.clearance(scene).check(rows, fade_rad, times_s)
        excess = gate.braking_limits.worst(fade_rad, nearness.at(rows), nearness.corners_m)
    if excess is not None:
        raise MotionRefused(excess.reason(times_s[excess.row]))
    return nearness.at(rows)


def _caught_up(gate: Gate, chunk: Chunk, start_rad: Array, grasping: bool) -> Chunk:
    """The chunk from its knot nearest the hand, which has moved on since the policy looked.

    No gripper change is skipped. That knot moves to the hand, unless the stroke ends there.
    """
    strokes.check_form(chunk, grasping)
    base_from_tcp = gate.kinematics.tcp_pose(start_rad)
    end = min([*strokes.gripper_changes(chunk, grasping), len(chunk.times_s) - 1])
    early = chunk.base_from_tcp[: end + 1][
        chunk.times_s[: end + 1] <= gate.safety.replace_lead_s + _MAX_LATENESS_S
    ]
    gaps_m = strokes.distance_between(early, base_from_tcp) + _METRES_A_RADIAN * angle_between(
        early, base_from_tcp
    )
    knot = int(gaps_m.argmin())
    poses = chunk.base_from_tcp[knot:].astype(float)
    gate.check_start(poses[0], start_rad)
    if knot < end:
        poses[0] = base_from_tcp
    times_s = chunk.times_s[knot:] - chunk.times_s[knot]
    return replace(chunk, times_s=times_s, base_from_tcp=poses, grasping=chunk.grasping[knot:])

"""Between a dexterous policy and its hand: joints and a tracked pose in, joint targets out."""

import numpy as np
from gymnasium.spaces import Box

from play_core.dexterity.goals import Goal
from play_core.dexterity.hand import WRIST_LIMITS, Hand, grasp_pose
from play_core.geometry.poses import Array, invert

GRIP = 6
"""An action is the wrist's six steps, this one of the grip, and each finger joint's offset; all within ±1."""

_STEP = np.array([0.03, 0.03, 0.03, 0.15, 0.15, 0.2])
# What a blocked wrist keeps of its targets' lead, which limits how hard it can push.
_LEAD = np.array([0.003, 0.003, 0.003, 0.03, 0.03, 0.03])
_FINE_SHARE, _GRIP_STEP = 0.2, 0.35
_OFFSET_RAD, _OFFSET_RATE = 0.15, 0.3
_SHIFT_SCALES_M, _TURN_SCALES_RAD = np.array([[0.1], [0.025], [0.006]]), np.array([[0.5], [0.1]])
_HEIGHT_M, _FINGER_RAD = 0.05, 0.15
_FIXED_SIZE, _LARGEST = 52, 5.0


def spaces_of(hand: Hand) -> tuple[Box, Box]:
    """Of an observation and of an action."""
    fingers = len(hand.postures_rad)
    return Box(-_LARGEST, _LARGEST, (_FIXED_SIZE + 2 * fingers,)), Box(-1.0, 1.0, (GRIP + 1 + fingers,))


def action_for(step: Array) -> Array:
    """The wrist's part of the action that makes that step, or as much of it as it can."""
    root = np.sqrt(_FINE_SHARE**2 + 4 * (1 - _FINE_SHARE) * np.minimum(np.abs(step) / _STEP, 1))
    return np.asarray(np.sign(step) * (root - _FINE_SHARE) / (2 * (1 - _FINE_SHARE)))


class Pilot:
    """For one episode, from an open hand with those `joints`. A pose is taken to be one period old.

    Attributes:
        part: Where that would be now, if it goes with the hand.
        grip: From 0, open, to 1.
    """

    def __init__(self, hand: Hand, joints: Array) -> None:
        self._postures_rad = np.array(list(hand.postures_rad.values())).T
        self._joints, self._targets, self.grip = joints, joints, 0.0
        self._offsets_rad, self._wrist = np.zeros(len(hand.postures_rad)), grasp_pose(joints)

    def sense(self, joints: Array, seen: Array) -> None:
        before, self._wrist = self._wrist, grasp_pose(joints)
        self._moved, self._joints, self._seen = joints[:GRIP] - self._joints[:GRIP], joints, seen
        self._in_hand = invert(before) @ seen
        self.part = self._wrist @ self._in_hand

    def observation(self, goal: Goal) -> Array:
        error, lags, (cos, sin) = goal.error(self.part), self._targets - self._joints, self._in_hand[:2, 0]
        facing = (0.0, 0.0, 1.0) if goal.is_round else (cos * cos - sin * sin, 2 * sin * cos, 0.0)
        parts = (
            np.tanh((self._seen[:3, 3] - self._joints[:3]) / _SHIFT_SCALES_M[:2]).ravel() * 2,
            np.tanh(error[:3] / _SHIFT_SCALES_M).ravel() * 2,
            np.tanh(error[3:] / _TURN_SCALES_RAD).ravel() * 2,
            np.tanh(self._in_hand[:3, 3] / _HEIGHT_M) * 2, self._in_hand[:2, 2] * 3, self._seen[:2, 2] * 3,
            facing, (self._seen[2, 3] / _HEIGHT_M - 1, self._joints[2] / _HEIGHT_M - 1),
            np.tanh((self._joints[2] / _HEIGHT_M * 2, (self.part[2, 3] - self._seen[2, 3]) / _LEAD[2])),
            (4 * self.grip - 2, np.abs(lags[GRIP:]).mean() / _FINGER_RAD * 4),
            self._joints[3:GRIP] * 2, np.tanh(lags[:GRIP] / _LEAD), self._moved / _STEP * 2,
            lags[GRIP:] / _FINGER_RAD, self._offsets_rad / _OFFSET_RAD,
        )  # fmt: skip
        return np.concatenate(parts, dtype=np.float32).clip(-_LARGEST, _LARGEST)

    def targets(self, action: Array) -> Array:
        """For each of the hand's joints, the wrist's first."""
        action, wrist = action.clip(-1, 1), self._joints[:GRIP]
        # Small actions make far smaller steps, so that exploring does not rule precision out.
        steps = _STEP * action[:GRIP] * (_FINE_SHARE + (1 - _FINE_SHARE) * np.abs(action[:GRIP]))
        wrist = (wrist + (self._targets[:GRIP] - wrist).clip(-_LEAD, _LEAD) + steps).clip(*WRIST_LIMITS)
        self.grip = min(max(self.grip + _GRIP_STEP * float(action[GRIP]), 0.0), 1.0)
        self._offsets_rad += _OFFSET_RATE * (_OFFSET_RAD * action[GRIP + 1 :] - self._offsets_rad)
        shut = 2 * self.grip - 1
        fingers_rad = np.array([max(-shut, 0), 1 - abs(shut), max(shut, 0)]) @ self._postures_rad
        self._targets = np.concatenate([wrist, fingers_rad + self._offsets_rad])
        return self._targets

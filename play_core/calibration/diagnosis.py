"""Names the likely mistake when the arm's poses and the pictures do not tell the same story."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.calibration.detection import Sighting
from play_core.calibration.first_guess import Guess, first_guess
from play_core.calibration.refinement import Fit
from play_core.geometry.poses import Array, from_wxyz, make_pose, position_of, rotation_of

_AGREEING_RAD = np.radians(5)
_AGREEING_SHARE = 0.05
"""Of the board's range."""
_FARTHEST_FROM_HAND_M = 0.3
_SLIP_SHARE, _SLIP_M, _SLIP_RAD = 0.75, 0.002, np.radians(0.4)
_FEWEST_FOR_SLIP = 10
_INVERTED = "the poses are inverted; give the hand's pose in the base, not the base's in the hand"
_MOUNTS = {True: "on the hand (mount: tcp)", False: "fixed (mount: base)"}


def misfit(guess: Guess) -> float:
    """How far most captures are from agreeing, where 1 is as far as noise could ever put them."""
    range_m = np.median([np.linalg.norm(position_of(one.camera_from_board)) for one in guess.sightings])
    # Any three captures agree, so the median of a few would flatter.
    rank = max(3, int(0.6 * len(guess.sightings)))
    turned = np.sort(guess.misses_rad)[rank] / _AGREEING_RAD
    shifted = np.sort(guess.misses_m)[rank] / (_AGREEING_SHARE * range_m * max(guess.scale, 1e-6))
    return float(max(turned, shifted))


def is_inside_out(guess: Guess, on_hand: bool) -> bool:
    """Whether what the hand carries comes out far from it, and what stands still close to the base.

    Inverting the poses and swapping the mount leaves the equations as they were. Only this tells them apart.
    """
    lengths_m = [
        np.linalg.norm(position_of(pose)) for pose in (guess.mount_from_camera, guess.holder_from_board)
    ]
    carried_m, standing_m = lengths_m if on_hand else lengths_m[::-1]
    return bool(carried_m > max(_FARTHEST_FROM_HAND_M, 1.5 * standing_m))


def inside_out(on_hand: bool) -> str:
    return f"the camera seems to be {_MOUNTS[not on_hand]}, and {_INVERTED}"


def slip(fit: Fit, names: Sequence[str]) -> str | None:
    """Says so if one shift of the board or the camera, between two captures, explains most of the misfit."""
    if len(names) < _FEWEST_FOR_SLIP:
        return None
    trials = [
        (*fit.slip(first, pose), what, first)
        for first in range(3, len(names) - 2)
        for what, pose in (("camera", slice(0, 6)), ("board", slice(6, 12)))
    ]
    share, step, what, first = max(trials, key=lambda trial: trial[0])
    moved_m, turned_rad = np.linalg.norm(step.reshape(2, 3), axis=1)
    if share < _SLIP_SHARE or (moved_m < _SLIP_M and turned_rad < _SLIP_RAD):
        return None
    return (
        f"the {what} slipped by {1000 * moved_m:.0f} mm and {np.degrees(turned_rad):.1f}° between "
        f"{names[first - 1]} and {names[first]}; fix it firmly and start again, or remove the earlier ones"
    )


def likely_cause(base_from_hand: Array, readings: Sequence[Sequence[Sighting]], on_hand: bool) -> str:
    """Tries the usual mistakes, and names the one whose undoing makes the captures agree."""
    given = misfit(first_guess(base_from_hand, readings, on_hand))

    def mends(guess: Guess) -> bool:
        return misfit(guess) < min(1.0, given / 2)

    if mends(other := first_guess(base_from_hand, readings, not on_hand)):
        if is_inside_out(other, not on_hand):
            return _INVERTED
        return f"wrong mount: the captures fit a camera that is {_MOUNTS[not on_hand]}; correct that"
    rotations = rotation_of(base_from_hand)
    for cause, turned in (
        ("the quaternions are in the order w, x, y, z; write w last", from_wxyz(rotations.as_quat())),
        ("the rotations are inverted or transposed; give the hand's axes in the base", rotations.inv()),
        (
            "the rotations are roll, pitch and yaw; give rotation vectors",
            Rotation.from_euler("xyz", rotations.as_rotvec()),
        ),
    ):
        poses = make_pose(position_of(base_from_hand), turned)
        if any(mends(first_guess(poses, readings, mount)) for mount in (on_hand, not on_hand)):
            return cause
    if len(readings) > 5:
        for side, poses, seen in (
            ("before", base_from_hand[:-1], readings[1:]),
            ("after", base_from_hand[1:], readings[:-1]),
        ):
            if mends(first_guess(poses, seen, on_hand)):
                return f"each picture fits the pose {side} its own; pair them again"
    return (
        "check that neither the board nor the camera slipped, that the arm was at rest, "
        "that each pose belongs to its picture, and that the intrinsics are this camera's"
    )

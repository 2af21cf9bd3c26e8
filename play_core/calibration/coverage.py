"""Whether a set of poses can determine a calibration, and what it still lacks."""

from collections.abc import Sequence

import numpy as np

from play_core.calibration.detection import Sighting
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, angle_between, position_of

FEWEST_POSES, ENOUGH_POSES = 4, 12
# Turns are the root mean square swing of a direction fixed in the hand.
_LEAST_TURN_RAD, _GOOD_TURN_RAD = np.radians(2), np.radians(12)
_GOOD_SPAN = 0.12
"""The corners' extent, as a share of the picture's diagonal."""
_GOOD_SPREAD = 0.1
"""The root mean square distance between the board's places, as a share of its range."""
_SAME_POSE_M, _SAME_POSE_RAD = 0.03, np.radians(8)


def is_new(base_from_hand: Array, earlier: Array) -> bool:
    """Whether a pose differs enough from each of (N, 4, 4) to tell something more."""
    apart_m = np.linalg.norm(position_of(earlier) - position_of(base_from_hand), axis=-1)
    return bool(((apart_m > _SAME_POSE_M) | (angle_between(earlier, base_from_hand) > _SAME_POSE_RAD)).all())


def undetermined(base_from_hand: Array) -> str | None:
    """Why no solver could tell the camera's pose from these, if so."""
    if len(base_from_hand) < FEWEST_POSES:
        return (
            f"too few poses: the board was found in {len(base_from_hand)}, and {FEWEST_POSES} is the least; "
            f"take {ENOUGH_POSES} or more"
        )
    return _turn_lacking(base_from_hand, _LEAST_TURN_RAD)


def shortcomings(
    base_from_hand: Array, sightings: Sequence[Sighting], lens: Lens, enough: int = ENOUGH_POSES
) -> list[str]:
    """What makes the result less accurate than it could be, the weightiest first, each with its remedy."""
    found = [turn] if (turn := _turn_lacking(base_from_hand, _GOOD_TURN_RAD)) else []
    extent_px = np.median([np.linalg.norm(np.ptp(sighting.pixels, axis=0)) for sighting in sightings])
    if extent_px < _GOOD_SPAN * np.hypot(lens.width, lens.height):
        found.append(f"the board is small in the picture, {extent_px:.0f} px across; bring it nearer")
    places_m = np.array([position_of(sighting.camera_from_board) for sighting in sightings])
    if np.linalg.norm(places_m.std(axis=0)) < _GOOD_SPREAD * np.linalg.norm(places_m.mean(axis=0)):
        found.append("the board is always at about one place in the picture; show it near, far and aside")
    distinct = sum(is_new(pose, base_from_hand[:index]) for index, pose in enumerate(base_from_hand))
    if distinct < enough:
        found.append(f"too few poses: {distinct} that differ; take {enough} or more")
    return found


def _turn_lacking(base_from_hand: Array, needed_rad: float) -> str | None:
    """The camera's position along a direction shows only as far as that direction swings."""
    rotations = base_from_hand[:, :3, :3]
    _, swings, directions = np.linalg.svd(np.vstack(rotations - rotations.mean(axis=0)), full_matrices=False)
    most_rad, _, least_rad = swings / np.sqrt(len(rotations))
    if least_rad >= needed_rad:
        return None
    if most_rad < max(needed_rad, 2 * least_rad):
        return (
            f"too little rotation: the hand turns by about {np.degrees(most_rad):.0f}°; tilt it 30° each way"
        )
    axis = "xyz"[np.abs(directions[2]).argmax()]
    return f"the hand turns about one axis only, near its own {axis}; tilt it 30° about the other two as well"

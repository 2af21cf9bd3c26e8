"""The usual mistakes in calibrating a camera, each with the way to undo it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from play_core.calibration.mounting import LINK_FROM_OPTICAL, fixed_links
from play_core.checks.sight import Sight
from play_core.geometry.poses import Array, invert
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState

RECALIBRATE = "calibrate it again"

_OPENGL_FROM_OPTICAL = np.diag([1.0, -1, -1, 1])
# Metres and millimetres; a RealSense D405's 0.1 mm; an L515's 0.25 mm.
_DEPTH_FACTORS = (0.001, 0.1, 0.25, 4, 10, 1000)
_PLAUSIBLE_DEPTH_M = (0.05, 4.0)
# Shrunk to less than this, any table would pass for the hand.
_LEAST_MEDIAN_M = 0.12
_NEAR_HAND_M = 0.35


@dataclass(frozen=True, eq=False)
class Mistake:
    """`cause` is one line with the fix. `undone` is what the camera sees if that is what happened.

    Attributes:
        mimics_robot: Undoing it draws the fingers back into the hand's shape, which then proves nothing.
    """

    kind: str
    cause: str
    undone: Sight
    mimics_robot: bool = False


def mistakes(
    sight: Sight, kinematics: Kinematics, state: ArmState, on_hand: bool | None
) -> Iterator[Mistake]:
    """Those that can befall a camera on the hand, a fixed one, or for None whichever it may be."""
    pose, base_from_tcp = sight.base_from_camera, state.base_from_tcp
    tcp_from_camera = invert(base_from_tcp) @ pose
    for turn, axes in (
        (LINK_FROM_OPTICAL, "x forward, as camera_link"),
        (_OPENGL_FROM_OPTICAL, "z backward"),
    ):
        yield Mistake(
            axes,
            f"its pose is not the optical frame's, but one with {axes}; give the optical frame "
            f"(x right, y down, z forward), or {RECALIBRATE}",
            sight.at(pose @ turn),
        )
    inverted = "its pose is inverted; give the camera's pose in the {0}, not the {0} in the camera's, or "
    if not on_hand:
        yield Mistake("inverted", inverted.format("base frame") + RECALIBRATE, sight.at(invert(pose)))
        yield Mistake(
            "on the hand",
            "it is on the hand, but its pose is used as a fixed camera's; set its `mount` to tcp",
            sight.at(base_from_tcp @ pose),
        )
    if on_hand or (on_hand is None and np.linalg.norm(tcp_from_camera[:3, 3]) < _NEAR_HAND_M):
        cause = inverted.format("hand's frame") + RECALIBRATE
        yield Mistake("inverted", cause, sight.at(base_from_tcp @ invert(tcp_from_camera)))
        for name, base_from_link in _rigid_with_tcp(kinematics, state):
            yield Mistake(
                f"from {name}",
                f"it was calibrated to the flange ({name}), but its pose is used as from the fingertips; "
                f"name {name} as the parent frame in its calibration file, or {RECALIBRATE}",
                sight.at(base_from_link @ tcp_from_camera),
            )
            yield Mistake(
                f"not from {name}",
                f"it was calibrated to the fingertips, but its pose is used as from {name}; name "
                f"{kinematics.link_names[kinematics.tcp_link]} as the parent frame in its calibration file",
                sight.at(base_from_tcp @ invert(base_from_link) @ pose),
                mimics_robot=True,
            )
            link_from_camera = invert(base_from_link) @ pose
            yield Mistake(f"inverted at {name}", cause, sight.at(base_from_link @ invert(link_from_camera)))
    for factor in _DEPTH_FACTORS if sight.has_depth else ():
        if (
            is_plausible(typical_depth_m(sight) * factor)
            and np.nanmedian(sight.surfaces.depth_m) * factor > _LEAST_MEDIAN_M
        ):
            size = f"{1 / factor:g} times too large" if factor < 1 else f"{factor:g} times too small"
            yield Mistake(
                f"depth by {factor}",
                f"its depth is {size}; multiply its `depth_unit_m` by {factor:g}",
                sight.scaled(factor),
            )


def typical_depth_m(sight: Sight) -> float:
    """The lower quartile, which a far wall in half of the picture does not move."""
    return float(np.nanquantile(sight.surfaces.depth_m, 0.25))


def is_plausible(depth_m: float) -> bool:
    return _PLAUSIBLE_DEPTH_M[0] <= depth_m <= _PLAUSIBLE_DEPTH_M[1]


def _rigid_with_tcp(kinematics: Kinematics, state: ArmState) -> Iterator[tuple[str, Array]]:
    """The other links that move as one with the fingertips' frame, with their poses."""
    poses = kinematics.link_poses(state.positions_rad, 0.0)
    for name, tcp_from_link in fixed_links("tcp", kinematics).items():
        if not np.allclose(tcp_from_link, np.eye(4)):
            yield name, poses[kinematics.link_names.index(name)]

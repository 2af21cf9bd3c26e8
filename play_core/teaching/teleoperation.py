"""A teleoperation topic's poses and openings, held against what the arm itself measures."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.spatial import KDTree

from play_core.demos.trajectory import Trajectory
from play_core.demos.waypoints import find_waypoints
from play_core.errors import BadInput
from play_core.geometry.poses import Array, angle_between, invert, position_of
from play_core.motion.kinematics import Kinematics
from play_core.motion.strokes import distance_between
from play_core.sensing import ArmState

# A compliant arm rests this far from its target. A wrong frame or link is off by more.
_SAME_M, _SAME_RAD = 0.02, np.radians(10)
# A grasp that is off by more than this may miss.
_EXACT_M, _EXACT_RAD = 0.005, np.radians(3)
# No flange is farther than this from the fingertips.
_HAND_M = 0.3
_PATIENCE_S, _POLL_S = 2.0, 0.02
_LATELY_S = 0.5
# Such a step is a goal, which says nothing of the way there.
_JUMP_M = 0.05


class PoseFeed(Protocol):
    """The latest pose on a topic.

    Attributes:
        link_from_tcp: What has been applied to it, since the topic was said to be of another link.
        foreign_frame: The frame that its header names, unless that is the base or has been dealt with.
        silence: What it has done in place of giving poses, in words that follow its name.
    """

    topic: str
    link_from_tcp: Array
    foreign_frame: str
    silence: str

    def latest(self) -> tuple[Array, float] | None:
        """`base_from_tcp`, and how many seconds ago it came."""
        ...


class WidthFeed(Protocol):
    topic: str

    def latest(self) -> float | None:
        """The gripper's opening in metres."""
        ...


@dataclass(frozen=True)
class Teleoperation:
    """Without a feed, that part of a demo is the arm's own measurement."""

    poses: PoseFeed | None = None
    widths: WidthFeed | None = None


def is_same_pose(a: Array, b: Array) -> bool:
    return bool(distance_between(a, b) <= _SAME_M and angle_between(a, b) <= _SAME_RAD)


def check_topic(
    feed: PoseFeed, read: Callable[[], ArmState], kinematics: Kinematics, patience_s: float = _PATIENCE_S
) -> bool:
    """Whether it has sent a pose. Raises BadInput if the arm, given time, is not where its poses are."""
    deadline_s, fault = time.monotonic() + patience_s, None
    while True:
        if (latest := feed.latest()) and not (fault := pose_fault(feed, latest[0], read(), kinematics)):
            return True
        if time.monotonic() >= deadline_s:
            break
        time.sleep(_POLL_S)
    if fault:
        raise BadInput(fault)
    return False


def start_fault(teleoperation: Teleoperation, state: ArmState, kinematics: Kinematics) -> str | None:
    """Why a demo cannot start now. A silent topic is no reason, as it may speak once the person moves."""
    latest = feed.latest() if (feed := teleoperation.poses) else None
    if feed and latest and latest[1] <= _LATELY_S:
        return pose_fault(feed, latest[0], state, kinematics)
    return None


def pose_fault(feed: PoseFeed, pose: Array, state: ArmState, kinematics: Kinematics) -> str | None:
    """If the feed's pose is not where the fingertips are: why, and the flag that fixes it."""
    if is_same_pose(pose, state.base_from_tcp):
        return None
    gap_mm = distance_between(pose, state.base_from_tcp) * 1000
    turn_deg = np.degrees(angle_between(pose, state.base_from_tcp))
    seen = f"{feed.topic}: its poses are {gap_mm:.0f} mm and {turn_deg:.0f}° from the arm's fingertips"
    given = pose @ invert(feed.link_from_tcp)
    if is_same_pose(given, state.base_from_tcp):
        return f"{seen} once converted, as they are the fingertips' already; leave out --poses-of"
    links = kinematics.link_poses(state.positions_rad, state.gripper_width_m)
    of_hand = np.flatnonzero(distance_between(links, state.base_from_tcp) < _HAND_M)
    links = links[of_hand]
    link = (distance_between(links, given) / _SAME_M + angle_between(links, given) / _SAME_RAD).argmin()
    if is_same_pose(links[link], given):
        name = kinematics.link_names[of_hand[link]]
        return f"{seen}, as they are of the flange or the hand; give --poses-of {name}"
    if feed.foreign_frame:
        return f"{seen}, and in the frame {feed.foreign_frame}; give --poses-in {feed.foreign_frame}"
    if np.linalg.norm(position_of(links) - position_of(given) / 1000, axis=1).min() <= _SAME_M:
        return f"{seen}, as they are in millimetres; publish metres, or leave out --topic"
    return (
        f"{seen}; if they are in another frame than the base, give --poses-in, "
        "or else leave out --topic to record the arm as it is measured"
    )


def reconciled(
    told: Trajectory, measured: Trajectory, teleoperation: Teleoperation
) -> tuple[Trajectory, list[str]]:
    """What the topics told, but for what the arm did not bear out; and a note on each such part.

    Both have the same times.
    """
    notes = []
    # A command to close asks for no opening at all, and it is the object that decides.
    widths_m = np.maximum(told.gripper_width_m, measured.gripper_width_m)
    waypoints = find_waypoints(Trajectory(told.times_s, told.base_from_tcp, widths_m))
    if teleoperation.widths and len(waypoints) != len(felt := find_waypoints(measured)):
        notes.append(
            f"{teleoperation.widths.topic} does not open and close as the fingers did, so their measured "
            "opening is used; check --gripper-range"
        )
        widths_m, waypoints = measured.gripper_width_m, felt

    poses, rows = told.base_from_tcp, [waypoint.index for waypoint in waypoints]
    if teleoperation.poses and (fault := _departure(poses, measured.base_from_tcp, rows)):
        notes.append(f"{teleoperation.poses.topic} {fault}, so the arm's measured poses are used")
        poses = measured.base_from_tcp
    return Trajectory(told.times_s, poses, widths_m), notes


def _departure(told: Array, measured: Array, rows: list[int]) -> str | None:
    gap_m = distance_between(told[rows], measured[rows]).max(initial=0.0)
    turn_rad = angle_between(told[rows], measured[rows]).max(initial=0.0)
    if gap_m > _EXACT_M or turn_rad > _EXACT_RAD:
        return f"was {gap_m * 1000:.0f} mm and {np.degrees(turn_rad):.0f}° from the fingertips at a waypoint"
    # The arm lags behind its target, so the paths are compared and not the moments.
    stray_m = KDTree(_as_points(measured)).query(_as_points(told))[0].max()
    if stray_m > _SAME_M:
        return "went where the arm did not"
    excess_m = distance_between(told[:-1], told[1:]) - distance_between(measured[:-1], measured[1:])
    return "jumps" if excess_m.max() > _JUMP_M else None


def _as_points(poses: Array) -> Array:
    """Two rotation matrices differ by √2 times the small angle between them."""
    turns = poses[:, :3, :3].reshape(-1, 9) * _SAME_M / _SAME_RAD / np.sqrt(2)
    return np.column_stack([position_of(poses), turns])

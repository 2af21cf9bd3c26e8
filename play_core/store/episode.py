"""An attempt's bag as evenly timed frames: what was seen, where the arm was, and what it was told."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from play_core.demos.images import decode_jpeg
from play_core.errors import BadInput
from play_core.geometry.camera import Camera
from play_core.geometry.frames import pose_of, poses_of
from play_core.geometry.poses import Array, poses_at
from play_core.store import topics
from play_core.store.bag_reader import camera_of, measured, read_labels, read_messages, stamp_of, widths_m
from play_core.store.topics import Topic

# A frame is flagged when its nearest sample is farther than this many of the stream's usual periods.
_IMAGE_GAP, _STATE_GAP = 0.75, 2.0
_STILL_RAD = 1e-9


@dataclass(frozen=True, eq=False)
class Footage:
    """One camera's picture for each frame, still compressed, and the camera at the first and the last."""

    jpegs: Sequence[Array]
    first: Camera
    last: Camera

    def images(self, size: tuple[int, int]) -> Iterator[Array]:
        for jpeg in self.jpegs:
            rgb = decode_jpeg(jpeg)
            yield rgb if rgb.shape[1::-1] == size else cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class Episode:
    """Each array has a row for each frame. The targets are those that were due one frame later.

    Attributes:
        labels: The bag's.
        stamps_s: Rig time.
        target_widths_m: The full opening, or 0 for a grasp.
        is_gap: Whether a picture or the arm's state had to be taken from another moment.
    """

    labels: Mapping[str, str]
    joint_names: tuple[str, ...]
    stamps_s: Array
    base_from_tcp: Array
    widths_m: Array
    joints_rad: Array
    target_poses: Array
    target_widths_m: Array
    target_joints_rad: Array
    is_gap: Array
    footage: Mapping[str, Footage]

    def __len__(self) -> int:
        return len(self.stamps_s)


def read_episode(bag: Path, rate_hz: float) -> Episode:
    """Raises BadInput."""
    labels, found = read_labels(bag), defaultdict[Topic, list[Any]](list)
    for topic, content in read_messages(bag, _is_wanted):
        found[topic].append(content)
    arm = ((topic, one) for topic in (topics.TCP_POSE, topics.JOINT_STATES) for one in found[topic])
    states_s, poses, joints = measured(arm, bag)
    images = {
        topics.camera_of(topic.name): sorted(found[topic], key=stamp_of)
        for topic in sorted(found)
        if topic.name.endswith("/compressed")
    }
    if not (images and all(found[topic] for topic in topics.COMMAND_TOPICS)):
        raise BadInput(f"{bag}: holds no {'command' if images else 'camera stream'}")

    shots_s = {name: np.array([stamp_of(one) for one in shots]) for name, shots in images.items()}
    # A camera that falls silent must not cut the motion short, so only the start waits for the pictures.
    start_s = min(one[one >= states_s[0] - 1e-6].min(initial=states_s[-1]) for one in shots_s.values())
    start_s = start_s if start_s < states_s[0] + 1 else states_s[0]
    stamps_s = start_s + np.arange(int((states_s[-1] - start_s) * rate_hz + 1e-6) + 1) / rate_hz
    if len(stamps_s) < 2:
        raise BadInput(f"{bag}: is shorter than two frames")
    is_gap, footage = _nearest(stamps_s, states_s, _STATE_GAP)[1], {}
    for name, shots in images.items():
        rows, is_far = _nearest(stamps_s, shots_s[name], _IMAGE_GAP)
        is_gap |= is_far
        cameras = (_camera(bag, found, name, shots_s[name][row]) for row in rows[[0, -1]])
        footage[name] = Footage([shots[row].data for row in rows], *cameras)

    names = tuple(found[topics.JOINT_COMMAND][0].joint_names)
    arm_rad, due_s = joints[:, : len(names)], stamps_s + 1 / rate_hz
    target_rad, target_poses = _targets(found, due_s, arm_rad[0], poses[0])
    grips = sorted(found[topics.GRIPPER_COMMAND], key=stamp_of)
    latest = np.searchsorted([stamp_of(one) for one in grips], due_s - 1e-6) - 1
    return Episode(
        labels,
        names,
        stamps_s,
        poses_at(stamps_s, states_s, poses),
        np.interp(stamps_s, states_s, widths_m(labels, joints)),
        _rows_at(stamps_s, states_s, arm_rad),
        target_poses,
        np.array([grips[max(row, 0)].position[0] for row in latest]),
        target_rad,
        is_gap,
        footage,
    )


def _is_wanted(name: str) -> bool:
    if name.startswith("/camera/"):
        return name.endswith("/camera_info") or ("/color/" in name and "/snapshot/" not in name)
    return "/play/" not in name


def _nearest(stamps_s: Array, samples_s: Array, most_periods: float) -> tuple[Array, Array]:
    rows = np.searchsorted((samples_s[1:] + samples_s[:-1]) / 2, stamps_s)
    period_s = np.median(np.diff(samples_s)) if len(samples_s) > 1 else 0.0
    return rows, np.abs(samples_s[rows] - stamps_s) > most_periods * period_s + 1e-6


def _rows_at(times_s: Array, knots_s: Array, rows: Array) -> Array:
    return np.column_stack([np.interp(times_s, knots_s, column) for column in rows.T])


def _camera(bag: Path, found: Mapping[Topic, list[Any]], name: str, stamp_s: float) -> Camera:
    """At the start or the end. A snapshot's pose is preferred, since only that is corrected after a bump."""
    frame, own = topics.optical_frame(name), topics.camera_topics(name)
    infos, snapshots_s = found[own.info], [stamp_of(one) for one in found[own.snapshot_info]]
    if len(snapshots_s) > 1:
        stamp_s = min(snapshots_s, key=lambda one: abs(one - stamp_s))
    placed = [one for tf in found[topics.TF] for one in tf.transforms if one.child_frame_id == frame]
    if not (placed and infos):
        raise BadInput(f"{bag}: lacks the calibration of camera {name}")
    pose = min(reversed(placed), key=lambda one: abs(stamp_of(one) - stamp_s)).transform
    return camera_of(infos[0], pose_of(pose.translation, pose.rotation))


def _targets(
    found: Mapping[Topic, list[Any]], due_s: Array, start_rad: Array, start: Array
) -> tuple[Array, Array]:
    """The joints' and the hand's. Between blocks the last target holds."""
    knots: dict[float, Array] = {}
    held_rad = start_rad
    for block in sorted(found[topics.JOINT_COMMAND], key=stamp_of):
        begin_s = stamp_of(block)
        knots.setdefault(round(begin_s, 6), held_rad)
        for point in block.points:
            after_s = point.time_from_start.sec + point.time_from_start.nanosec / 1e9
            knots[round(begin_s + after_s, 6)] = held_rad = point.positions
    knots_s, knots_rad = np.array(sorted(knots)), np.array([knots[one] for one in sorted(knots)])
    # The hand's targets are recorded once a block. The joints say how far along it each moment is.
    travelled_rad = np.cumsum([0.0, *np.linalg.norm(np.diff(knots_rad, axis=0), axis=1)])
    hands = sorted(found[topics.TCP_COMMAND], key=stamp_of)
    marks_rad = np.append(0.0, np.interp([stamp_of(one) for one in hands], knots_s, travelled_rad))
    poses = np.concatenate([start[None], poses_of(one.pose for one in hands)])
    kept = np.diff(marks_rad, append=np.inf) > _STILL_RAD
    # A further knot, since an arm that never moved has only one.
    marks_rad, poses = (
        np.append(marks_rad[kept], marks_rad[-1] + 1),
        np.concatenate([poses[kept], poses[-1:]]),
    )
    along_rad = np.interp(due_s, knots_s, travelled_rad)
    return _rows_at(due_s, knots_s, knots_rad), poses_at(along_rad, marks_rad, poses)

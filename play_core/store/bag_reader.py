"""Reads an attempt back from its bag: all that is whole in it, its snapshots, and the hand's motion."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import cv2
import numpy as np
import yaml
from mcap.reader import McapReader, make_reader
from mcap.records import Channel, Message, Metadata, Schema
from mcap.stream_reader import StreamReader

from play_core.demos.images import decode_jpeg, depth_from_counts
from play_core.demos.trajectory import Trajectory
from play_core.errors import BadInput
from play_core.files import read_yaml
from play_core.fingers import width_at_m
from play_core.geometry.camera import Camera
from play_core.geometry.frames import pose_of, poses_of
from play_core.geometry.poses import Array
from play_core.sensing import Observation, View
from play_core.store import topics
from play_core.store.bag import LABELS, METADATA_FILE, mcap_of, result_in
from play_core.store.cdr import decode
from play_core.store.telemetry import DEPTH_HEADER
from play_core.store.topics import Topic

_FRANKA_TRAVEL = "[[0, 0], [0.04, 0.08]]"
_OPTICAL = topics.optical_frame("").encode()

Record = dict[str, str] | tuple[Topic, bytes]


def records_in(file: IO[bytes]) -> Iterator[Record]:
    """Labels and messages in the order of their writing, up to where the file is cut off or damaged."""
    types: dict[int, str] = {}
    channels: dict[int, Topic] = {}
    try:
        for record in StreamReader(file, validate_crcs=True).records:
            match record:
                case Metadata() if record.name == LABELS:
                    yield record.metadata
                case Schema():
                    types[record.id] = record.name
                case Channel():
                    channels[record.id] = Topic(record.topic, types[record.schema_id])
                case Message():
                    yield channels[record.channel_id], record.data
    except (OSError, MemoryError):
        raise
    except Exception:  # mcap, struct and zstandard each have errors of their own for a torn record.
        return


def salvage(bag: Path) -> tuple[dict[str, str], list[tuple[Topic, bytes]]]:
    """A bag's labels, and those of its messages that are whole."""
    labels: dict[str, str] = {}
    messages = []
    with suppress(FileNotFoundError), mcap_of(bag).open("rb") as file:
        for record in records_in(file):
            if isinstance(record, dict):
                labels |= record
            else:
                messages.append(record)
    return labels, messages


def read_labels(bag: Path) -> dict[str, str]:
    """What a closed bag says it is of; nothing if it is not one of play's. Raises BadInput."""
    with _reader(bag) as reader:
        found = [record.metadata for record in reader.iter_metadata() if record.name == LABELS]
    return {name: value for labels in found for name, value in labels.items()}


def read_result(bag: Path) -> str | None:
    """The latest, or for an MCAP file alone the one that it was closed with. Raises BadInput."""
    if (bag / METADATA_FILE).exists():
        return result_in(read_yaml(bag / METADATA_FILE))
    with _reader(bag) as reader:
        texts = [
            one.metadata["serialized_metadata"] for one in reader.iter_metadata() if one.name == "rosbag2"
        ]
        return result_in(yaml.safe_load(texts[-1])) if texts else None


def read_messages(bag: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[Topic, Any]]:
    """Decoded, in the order of their writing. Of /tf, only the cameras'. Raises BadInput."""
    with _reader(bag) as reader:
        summary = reader.get_summary()
        names = [one.topic for one in summary.channels.values() if is_wanted(one.topic)] if summary else None
        for schema, channel, message in reader.iter_messages(names, log_time_order=False):
            is_link = channel.topic == topics.TF.name and _OPTICAL not in message.data
            if schema and is_wanted(channel.topic) and not is_link:
                yield Topic(channel.topic, schema.name), decode(schema.name, message.data)


def read_snapshots(bag: Path) -> tuple[Observation, Observation]:
    """The full-size views from before and after the motion. Raises BadInput."""
    shots = Snapshots()
    for topic, content in read_messages(bag, lambda name: "/snapshot/" in name or name == topics.TF.name):
        shots.add(topic, content)
    if len(shots.stamps_s) < 2:
        raise BadInput(f"{bag}: lacks the snapshot from after the motion")
    try:
        return shots.observation(min(shots.stamps_s)), shots.observation(max(shots.stamps_s))
    except KeyError:
        raise BadInput(f"{bag}: lacks a part of a snapshot") from None


class Snapshots:
    """Joins the messages of /tf and the snapshots' topics into observations."""

    def __init__(self) -> None:
        self._shots: dict[float, dict[str, dict[Topic, Any]]] = defaultdict(lambda: defaultdict(dict))
        self._poses: dict[tuple[float, str], Any] = {}
        self.stamps_s = self._shots.keys()

    def add(self, topic: Topic, content: Any) -> None:
        if topic == topics.TF:
            self._poses |= {(stamp_of(one), one.child_frame_id): one.transform for one in content.transforms}
        else:
            self._shots[stamp_of(content)][topics.camera_of(topic.name)][topic] = content

    def observation(self, stamp_s: float) -> Observation:
        """Raises KeyError if a part is missing."""
        views = {}
        for name, found in self._shots[stamp_s].items():
            own, pose = topics.camera_topics(name), self._poses[stamp_s, topics.optical_frame(name)]
            depth = found.get(own.snapshot_depth)
            views[name] = View(
                camera_of(found[own.snapshot_info], pose_of(pose.translation, pose.rotation)),
                decode_jpeg(found[own.snapshot_image].data),
                depth and depth_of(depth),
            )
        return Observation(views, stamp_s)


def read_motion(bag: Path) -> Trajectory:
    """What the arm measured. Raises BadInput."""
    wanted = {topics.TCP_POSE.name, topics.JOINT_STATES.name}
    stamps_s, poses, joints = measured(read_messages(bag, wanted.__contains__), bag)
    return Trajectory(stamps_s - stamps_s[0], poses, widths_m(read_labels(bag), joints))


def measured(messages: Iterable[tuple[Topic, Any]], bag: Path) -> tuple[Array, Array, Array]:
    """Rising stamps, with the hand's pose and the positions of all joints, the fingers last."""
    poses, joints = {}, {}
    for topic, content in messages:
        if topic == topics.TCP_POSE:
            poses[stamp_of(content)] = content.pose
        elif topic == topics.JOINT_STATES:
            joints[stamp_of(content)] = content.position
    if len(stamps_s := sorted(poses.keys() & joints.keys())) < 2:
        raise BadInput(f"{bag}: holds no motion")
    base_from_tcp = poses_of([poses[stamp_s] for stamp_s in stamps_s])
    return np.array(stamps_s), base_from_tcp, np.array([joints[stamp_s] for stamp_s in stamps_s])


def widths_m(labels: Mapping[str, str], joints: Array) -> Array:
    travel = tuple(map(tuple, json.loads(labels.get("finger_travel", _FRANKA_TRAVEL))))
    return np.array([width_at_m(travel, position) for position in joints[:, -1]])


def stamp_of(content: Any) -> float:
    return float(content.header.stamp.sec + content.header.stamp.nanosec / 1e9)


def camera_of(info: Any, base_from_camera: Array) -> Camera:
    return Camera(info.width, info.height, info.k.reshape(3, 3), base_from_camera)


def depth_of(content: Any) -> Array:
    return depth_from_counts(
        np.asarray(cv2.imdecode(content.data[len(DEPTH_HEADER) :], cv2.IMREAD_UNCHANGED))
    )


@contextmanager
def _reader(bag: Path) -> Iterator[McapReader]:
    path = mcap_of(bag)
    try:
        with path.open("rb") as file:
            yield make_reader(file, validate_crcs=True)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except Exception:  # As in `records_in`.
        raise BadInput(f"{path}: is not a whole MCAP file") from None

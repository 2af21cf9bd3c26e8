"""Reads an attempt back from its bag: all that is whole in it, its snapshots, and the hand's motion."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mcap.reader import make_reader
from mcap.records import Channel, Message, Metadata, Schema
from mcap.stream_reader import StreamReader
from scipy.spatial.transform import Rotation

from play_core.demos.images import depth_from_counts
from play_core.demos.trajectory import Trajectory
from play_core.errors import BadInput
from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, make_pose
from play_core.sensing import Observation, View
from play_core.store import topics
from play_core.store.bag import LABELS, mcap_of
from play_core.store.cdr import decode
from play_core.store.telemetry import DEPTH_HEADER
from play_core.store.topics import Topic


def salvage(folder: Path) -> tuple[dict[str, str], list[tuple[Topic, bytes]]]:
    """A bag's labels, and its messages up to where the file is cut off or damaged."""
    labels: dict[str, str] = {}
    types: dict[int, str] = {}
    channels: dict[int, Topic] = {}
    messages: list[tuple[Topic, bytes]] = []
    with suppress(FileNotFoundError), mcap_of(folder).open("rb") as file:
        try:
            for record in StreamReader(file, validate_crcs=True).records:
                match record:
                    case Metadata() if record.name == LABELS:
                        labels |= record.metadata
                    case Schema():
                        types[record.id] = record.name
                    case Channel():
                        channels[record.id] = Topic(record.topic, types[record.schema_id])
                    case Message():
                        messages.append((channels[record.channel_id], record.data))
        except (OSError, MemoryError):
            raise
        except Exception:  # mcap, struct and zstandard each have errors of their own for a torn record.
            pass
    return labels, messages


def read_snapshots(folder: Path) -> tuple[Observation, Observation]:
    """The full-size views from before and after the motion. Raises BadInput."""
    shots: dict[float, dict[str, dict[Topic, Any]]] = defaultdict(lambda: defaultdict(dict))
    poses: dict[tuple[float, str], Any] = {}
    for topic, content in _decoded(folder, lambda name: "/snapshot/" in name or name == topics.TF.name):
        if topic == topics.TF:
            poses |= {(_stamp_s(one), one.child_frame_id): one.transform for one in content.transforms}
        else:
            shots[_stamp_s(content)][topic.name.split("/")[2]][topic] = content
    if len(shots) < 2:
        raise BadInput(f"{folder}: lacks the snapshot from after the motion")

    def observation(stamp_s: float) -> Observation:
        views = {}
        for name, found in shots[stamp_s].items():
            own, pose = topics.camera_topics(name), poses.get((stamp_s, topics.optical_frame(name)))
            if pose is None or not found.keys() >= {own.snapshot_image, own.snapshot_info}:
                raise BadInput(f"{folder}: lacks a part of camera {name}'s snapshot")
            info, depth = found[own.snapshot_info], found.get(own.snapshot_depth)
            views[name] = View(
                Camera(info.width, info.height, info.k.reshape(3, 3), _pose(pose.translation, pose.rotation)),
                cv2.cvtColor(_image(found[own.snapshot_image].data), cv2.COLOR_BGR2RGB),
                depth and depth_from_counts(_image(depth.data[len(DEPTH_HEADER) :])),
            )
        return Observation(views, stamp_s)

    return observation(min(shots)), observation(max(shots))


def read_motion(folder: Path, width_at: Callable[[float], float]) -> Trajectory:
    """What the arm measured. `width_at` gives the opening for a finger joint's position. Raises BadInput."""
    poses, widths_m = {}, {}
    for topic, content in _decoded(folder, {topics.TCP_POSE.name, topics.JOINT_STATES.name}.__contains__):
        if topic == topics.TCP_POSE:
            poses[_stamp_s(content)] = _pose(content.pose.position, content.pose.orientation)
        else:
            widths_m[_stamp_s(content)] = width_at(content.position[-1])
    if len(stamps_s := sorted(poses.keys() & widths_m.keys())) < 2:
        raise BadInput(f"{folder}: holds no motion")
    return Trajectory(
        np.subtract(stamps_s, stamps_s[0]),
        np.stack([poses[stamp_s] for stamp_s in stamps_s]),
        np.array([widths_m[stamp_s] for stamp_s in stamps_s]),
    )


def _decoded(folder: Path, is_wanted: Callable[[str], bool]) -> Iterator[tuple[Topic, Any]]:
    path = mcap_of(folder)
    try:
        with path.open("rb") as file:
            for schema, channel, message in make_reader(file).iter_messages(log_time_order=False):
                if schema and is_wanted(channel.topic):
                    yield Topic(channel.topic, schema.name), decode(schema.name, message.data)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except Exception:  # As in `salvage`.
        raise BadInput(f"{path}: is not a whole MCAP file") from None


def _stamp_s(content: Any) -> float:
    return float(content.header.stamp.sec + content.header.stamp.nanosec / 1e9)


def _pose(position: Any, turn: Any) -> Array:
    return make_pose(
        [position.x, position.y, position.z], Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
    )


def _image(data: Array) -> Array:
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))

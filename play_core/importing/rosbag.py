"""Reads a rosbag2, MCAP or SQLite: one of play's by its labels, and any other by what its topics hold."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader

from play_core.errors import BadInput
from play_core.geometry.frames import FrameTree, poses_of
from play_core.geometry.poses import Array
from play_core.importing.recording import (
    Hints,
    Recording,
    Shot,
    Shots,
    Tool,
    facts_in,
    shots_of,
    trajectory_of,
    widths_in,
)
from play_core.play.attempt import Result
from play_core.ros_images import depth_m_of, is_calibrated, is_rectified, lens_of, rgb_of
from play_core.store.bag import bag_of
from play_core.store.bag_reader import read_labels, read_motion, read_result, read_snapshots, stamp_of
from play_core.store.cdr import TF_TYPE, typestore

_POSE, _JOINTS = "geometry_msgs/msg/PoseStamped", "sensor_msgs/msg/JointState"
_INFO, _IMAGES = "sensor_msgs/msg/CameraInfo", ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_STATIC = "/tf_static"
_LEAST_PERIOD_S = 0.0095
# Transforms that a driver sends seldom may come this long after its first picture.
_SETTLING_S = 2.0
# The words that drivers put after a camera's name.
_STREAM = re.compile(
    r"colou?r|rgb|depth|infra\d?|ir|rect|raw|snapshot|camera_info|(image|compressed|aligned)\w*"
    r"|(rgb|depth)_(raw|registered|to_\w+)"
)


def read_rosbag(path: Path, hints: Hints) -> Recording:
    """`path` is a bag's folder, or its one file."""
    bag, labels = path if path.is_dir() else bag_of(path), {}
    with suppress(BadInput):
        labels = read_labels(bag)
    if "attempt_id" in labels:
        return _of_play(bag, labels)
    try:
        with AnyReader([path], default_typestore=typestore()) as reader:
            return _Bag(reader, path, hints).recording()
    except BadInput:
        raise
    except Exception as error:  # rosbags lets through the errors of SQLite, of YAML and of decompression.
        raise BadInput(f"{path}: is no whole rosbag2: {' '.join(str(error).split()):.120}") from None


def _of_play(bag: Path, labels: dict[str, str]) -> Recording:
    def shots() -> tuple[Shots, Shots]:
        first, final = read_snapshots(bag)
        return shots_of(first), shots_of(final)

    needs, gives = (facts_in(json.loads(labels.get(name, "null"))) for name in ("needs", "gives"))
    return Recording(
        read_motion(bag),
        shots,
        Tool(),
        labels["instruction"],
        labels["task"],
        needs,
        gives,
        read_result(bag) != Result.SUCCESS,
    )


class _Bag:
    def __init__(self, reader: AnyReader, path: Path, hints: Hints) -> None:
        self._reader, self._path, self._hints = reader, path, hints
        self._types = {one.topic: one.msgtype for one in reader.connections if one.msgcount}

    def recording(self) -> Recording:
        times_s, poses, base, frame = self._hand()
        grips_s, widths_m = self._gripper()
        if (tool := self._hints.tool) is None and not frame.endswith(("tcp", "tcp_pose", "current_pose")):
            raise BadInput(
                f"{self._path}: {frame}: is that the point between the fingertips? If so give --tool none; "
                "if it is the flange, --tool franka, robotiq or METRES"
            )
        widths_m = np.interp(times_s, grips_s, widths_m)
        trajectory = trajectory_of(times_s, poses, widths_m, tool or Tool(), f"{self._path}: {frame}")
        shots = self._shots(base)
        return Recording(trajectory, lambda: shots, tool or Tool())

    def _hand(self) -> tuple[Array, Array, str, str]:
        """Stamps, poses, the frame that they are in, and what they are of."""
        hints, topics = self._hints, self._topics(_POSE)
        tree = self._tree_at(self._reader.start_time / 1e9)
        measured = [
            one for one in topics if not any(word in one for word in ("command", "desired", "target", "goal"))
        ]
        likely = [one for one in sorted(tree.frames()) if one.endswith("tcp")] or measured
        chosen = hints.pose or (likely[0] if len(likely) == 1 else "")
        if chosen in topics:
            stamped = _thinned(self._messages([chosen]))
            base = (
                stamped[0][1].header.frame_id
                or hints.base
                or min(tree.frames(), default="", key=lambda one: len(tree.ancestors(one)))
            )
            poses = poses_of(one.pose for _, one in stamped)
            if (base_from_frame := tree.lookup(hints.base or base, base)) is None:
                raise BadInput(f"{self._path}: --base: TF does not join {hints.base} to {base}")
            return np.array([one[0] for one in stamped]), base_from_frame @ poses, hints.base or base, chosen
        if chosen.lstrip("/") not in tree.frames():
            if not (choices := ", ".join([*topics, *sorted(tree.frames())])):
                raise BadInput(f"{self._path}: has no PoseStamped and no TF, so the hand's pose is not in it")
            raise BadInput(
                f"{self._path}: which is the hand's pose? Give --pose, a topic or a frame, of {choices}"
            )
        chain = tree.ancestors(chosen)
        # Demos are in the robot's base, and the root of a tree may be a room.
        base = hints.base or next((one for one in chain if one.endswith(("link0", "base_link"))), chain[-1])
        if base.lstrip("/") not in tree.frames() or tree.lookup(base, chosen) is None:
            raise BadInput(f"{self._path}: --base: TF does not join {base} to {chosen}")
        found: dict[float, Any] = {}
        for arrived_s, content in self._messages(self._topics(TF_TYPE, but=_STATIC)):
            tree.update(content.transforms)
            if moved := [one for one in content.transforms if one.child_frame_id.lstrip("/") in chain]:
                stamp_s = stamp_of(moved[0]) or arrived_s
                if stamp_s >= next(reversed(found), -np.inf) + _LEAST_PERIOD_S:
                    found[stamp_s] = tree.lookup(base, chosen)
        if not found:
            raise BadInput(f"{self._path}: {chosen}: never moves in /tf; record that topic too")
        return np.array(list(found)), np.stack(list(found.values())), base, chosen

    def _gripper(self) -> tuple[Array, Array]:
        """Fingers that slide share the opening. Any other joint needs its range."""
        hints, names = self._hints, set[str]()
        samples: dict[float, float] = {}
        for stamp_s, content in self._messages(self._topics(_JOINTS, but="command")):
            positions = dict(zip(content.name, content.position, strict=False))
            names |= positions.keys()
            wanted = (
                [hints.gripper]
                if hints.gripper
                else [one for one in positions if "finger_joint" in one and one[-1].isdigit()]
            )
            if values := [positions[one] for one in wanted if one in positions]:
                samples[stamp_s] = (
                    values[0] if hints.gripper or hints.gripper_range else 2 * float(np.mean(values))
                )
        if not samples:
            if not (choices := ", ".join(sorted(names))):
                raise BadInput(f"{self._path}: has no JointState, so the gripper's opening is not in it")
            raise BadInput(f"{self._path}: which joint is the gripper's? Give --gripper, one of {choices}")
        if hints.gripper and not hints.gripper_range:
            raise BadInput(
                f"{self._path}: {hints.gripper}: which positions are open and closed? "
                "Give --gripper-range OPEN,CLOSED and --opening METRES"
            )
        stamps_s, values_in_order = np.array(sorted(samples.items())).T
        return stamps_s, widths_in(values_in_order, hints, f"{self._path}: the gripper")

    def _shots(self, base: str) -> tuple[Shots, Shots]:
        ends = {topic: self._ends(topic) for topic in self._topics(*_IMAGES, _INFO)}
        infos = self._topics(_INFO)
        images = {topic: pair for topic, pair in ends.items() if topic not in infos}
        depths = [topic for topic, pair in images.items() if _is_depth(topic, pair[0][1])]
        found: tuple[dict[str, Shot], dict[str, Shot]] = {}, {}
        for topic in sorted(images.keys() - {*depths}, key=_preference):
            if (name := _camera_name(topic)) in found[0]:
                continue
            near = [one for one in infos if _camera_name(one) == name and "/depth/" not in one]
            info = ends[max(near, key=partial(_kinship, topic))][0][1] if near else None
            for end, (time_s, image) in enumerate(images[topic]):
                aligned = [images[one][end][1] for one in depths if _camera_name(one) == name]
                try:
                    shot = _shot(topic, image, info, aligned)
                except ValueError as error:
                    raise BadInput(f"{self._path}: {topic}: {error}") from None
                pose = self._tree_at(time_s).lookup(base, image.header.frame_id)
                found[end][name] = replace(shot, base_from_camera=pose if image.header.frame_id else None)
        return found

    def _ends(self, topic: str) -> list[tuple[float, Any]]:
        """Its first and last messages, each with its time in the bag."""
        connections = [one for one in self._reader.connections if one.topic == topic]
        pair: list[Any] = []
        for entry in self._reader.messages(connections):
            pair = [(pair or [entry])[0], entry]
        return [(time_ns / 1e9, self._reader.deserialize(data, one.msgtype)) for one, time_ns, data in pair]

    def _tree_at(self, time_s: float) -> FrameTree:
        """As it was at that time in the bag. A frame that is not yet known comes from just after."""
        tree = FrameTree()
        for _, content in self._messages([_STATIC]):
            tree.update(content.transforms)
        start_ns, stop_ns = (round((time_s + sign * _SETTLING_S) * 1e9) for sign in (-1, 1))
        connections = [
            one for one in self._reader.connections if one.topic in self._topics(TF_TYPE, but=_STATIC)
        ]
        near = self._reader.messages(connections, start_ns, stop_ns) if connections else ()
        for one, _, data in sorted(near, key=lambda entry: -abs(entry[1] / 1e9 - time_s)):
            moved: Any = self._reader.deserialize(data, one.msgtype)
            tree.update(moved.transforms)
        return tree

    def _topics(self, *types: str, but: str = "\0") -> list[str]:
        return sorted(topic for topic, kind in self._types.items() if kind in types and but not in topic)

    def _messages(self, topics: Sequence[str]) -> Iterator[tuple[float, Any]]:
        """With their stamps or, where those are 0 or missing, their times in the bag."""
        connections = [one for one in self._reader.connections if one.topic in topics]
        for one, time_ns, data in self._reader.messages(connections) if connections else ():
            content = self._reader.deserialize(data, one.msgtype)
            yield (stamp_of(content) if hasattr(content, "header") else 0) or time_ns / 1e9, content


def _thinned(stamped: Iterator[tuple[float, Any]]) -> list[tuple[float, Any]]:
    kept: list[tuple[float, Any]] = []
    for one in stamped:
        if not kept or one[0] >= kept[-1][0] + _LEAST_PERIOD_S:
            kept.append(one)
    return kept


def _shot(topic: str, image: Any, info: Any, depths: list[Any]) -> Shot:
    rgb = rgb_of(image)
    lens = lens_of(info, is_rectified(topic)) if info and is_calibrated(info) else None
    # Depth that is aligned to colour has its frame and its size.
    aligned = (depth_m_of(one, None) for one in depths if one.header.frame_id == image.header.frame_id)
    return Shot(rgb, lens, None, next((one for one in aligned if one.shape == rgb.shape[:2]), None))


def _preference(topic: str) -> tuple[bool, bool, int, str]:
    """Of one camera's streams: colour, at full size, and raw before compressed."""
    return bool(re.search(r"/(infra\d?|ir)/", topic)), "/snapshot/" not in topic, len(topic), topic


def _kinship(topic: str, other: str) -> int:
    return sum(PurePosixPath(other).is_relative_to(one) for one in PurePosixPath(topic).parents)


def _is_depth(topic: str, image: Any) -> bool:
    """A camera may have the word in its name, and still send colour."""
    kind = getattr(image, "encoding", None) or image.format
    is_named = any("depth" in word.lower() and _STREAM.fullmatch(word) for word in topic.split("/"))
    return is_named or kind.upper().startswith(("16UC1", "32FC1"))


def _camera_name(topic: str) -> str:
    words: list[str] = []
    for word in topic.strip("/").split("/"):
        if _STREAM.fullmatch(word) and (words or word.startswith(("image", "camera_info"))):
            break
        words.append(word)
    return (
        "_".join(dict.fromkeys(one for one in words if one not in ("camera", "cameras", "zed_node")))
        or "camera"
    )

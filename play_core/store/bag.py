"""Writes a rosbag2 folder: one chunked MCAP file and its `metadata.yaml`, in Jazzy's version 9."""

import math
import os
import time
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import Writer

from play_core.files import read_yaml, write_atomically
from play_core.store.cdr import stamp_ns_of, typestore
from play_core.store.topics import Topic

LABELS = "robot_play"
"""The MCAP metadata record, written first, that says what a bag is of."""

METADATA_FILE, _INFORMATION = "metadata.yaml", "rosbag2_bagfile_information"
FIRST_FILES = "*_0.mcap"
_METADATA_VERSION = 9
_FOREVER = {"sec": 9223372036, "nsec": 854775807}
_QOS = {
    "history": "keep_last",
    "depth": 100,
    "reliability": "reliable",
    "durability": "volatile",
    "deadline": dict(_FOREVER),
    "lifespan": dict(_FOREVER),
    "liveliness": "automatic",
    "liveliness_lease_duration": dict(_FOREVER),
    "avoid_ros_namespace_conventions": False,
}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def mcap_of(bag: Path) -> Path:
    """Wherever a bag is read, its MCAP file can stand for its folder."""
    if bag.is_file():
        return bag
    # `ros2 bag reindex` finds only files that are named so.
    usual = bag / f"{bag.name}_0.mcap"
    # A bag may have been renamed.
    return usual if usual.exists() else next(bag.glob(FIRST_FILES), usual)


def is_heap(folder: Path) -> bool:
    """Whether it holds the files of several bags, so that no `metadata.yaml` there speaks for it."""
    return len(list(islice(folder.glob(FIRST_FILES), 2))) > 1


def bag_of(mcap: Path) -> Path:
    """The file's folder if that is its own, and else the file."""
    is_own = mcap.match(FIRST_FILES) and mcap.with_name(METADATA_FILE).exists() and not is_heap(mcap.parent)
    return mcap.parent if is_own else mcap


def result_in(metadata: Mapping[str, Any]) -> str | None:
    """From the content of `metadata.yaml`, or of its copy in the MCAP file."""
    result: str | None = (metadata.get(_INFORMATION, metadata).get("custom_data") or {}).get("result")
    return result


def change_result(folder: Path, result: str) -> None:
    """In a closed bag's `metadata.yaml`, unless the bag has been moved away."""
    if (path := folder / METADATA_FILE).exists():
        content = read_yaml(path)
        content[_INFORMATION]["custom_data"]["result"] = str(result)
        write_atomically(path, _dump(content))


def rename_file(folder: Path) -> None:
    """Name a closed bag's file for its folder."""
    name, content = f"{folder.name}_0.mcap", read_yaml(folder / METADATA_FILE)
    mcap_of(folder).rename(folder / name)
    content[_INFORMATION]["relative_file_paths"], content[_INFORMATION]["files"][0]["path"] = [name], name
    write_atomically(folder / METADATA_FILE, _dump(content))


class BagWriter:
    """A message's time in the bag is its own stamp. A crash loses at most `flush_s` of messages."""

    def __init__(self, folder: Path, labels: Mapping[str, str], flush_s: float = math.inf) -> None:
        folder.mkdir(parents=True)
        self.folder, self._labels, self._path = folder, dict(labels), mcap_of(folder)
        self._file = self._path.open("wb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2", library="robot_play")
        self._writer.add_metadata(LABELS, self._labels)
        self._schemas: dict[str, int] = {}
        self._channels: dict[Topic, int] = {}
        self._counts: Counter[Topic] = Counter()
        self._span_ns: tuple[int, int] | None = None
        self._flush_s = flush_s
        self._flushed_s = time.monotonic()

    def write(self, topic: Topic, data: bytes) -> None:
        stamp_ns = stamp_ns_of(topic.type, data)
        self._writer.add_message(self._channel(topic), stamp_ns, data, stamp_ns, self._counts[topic])
        self._counts[topic] += 1
        first_ns, last_ns = self._span_ns or (stamp_ns, stamp_ns)
        self._span_ns = min(first_ns, stamp_ns), max(last_ns, stamp_ns)
        if time.monotonic() - self._flushed_s >= self._flush_s:
            self.flush()

    def add_labels(self, labels: Mapping[str, str]) -> None:
        """In the MCAP file, and not in `metadata.yaml`. Returns once they are on disk."""
        self._writer.add_metadata(LABELS, dict(labels))
        self.flush()
        os.fsync(self._file.fileno())

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        self._flushed_s = time.monotonic()

    def close(self, result: str) -> None:
        """Returns once the bag is whole and on disk."""
        with self._file:
            information = self._information({**self._labels, "result": str(result)})
            self._writer.add_metadata("rosbag2", {"serialized_metadata": _dump(information)})
            self._writer.finish()  # type: ignore[no-untyped-call]
            self._file.flush()
            os.fsync(self._file.fileno())
        write_atomically(self.folder / METADATA_FILE, _dump({_INFORMATION: information}))

    def abandon(self) -> None:
        """Leave all that was written on disk, without an index."""
        with self._file:
            self.flush()

    def _channel(self, topic: Topic) -> int:
        if topic.type not in self._schemas:
            definition = _describe(topic.type)[0].encode()
            self._schemas[topic.type] = self._writer.register_schema(topic.type, "ros2msg", definition)
        if topic not in self._channels:
            metadata = {"offered_qos_profiles": _dump([_QOS]), "topic_type_hash": _describe(topic.type)[1]}
            self._channels[topic] = self._writer.register_channel(
                topic.name, "cdr", self._schemas[topic.type], metadata
            )
        return self._channels[topic]

    def _information(self, custom_data: Mapping[str, str]) -> dict[str, Any]:
        first_ns, last_ns = self._span_ns or (0, 0)
        extent = {
            "duration": {"nanoseconds": last_ns - first_ns},
            "starting_time": {"nanoseconds_since_epoch": first_ns},
            "message_count": self._counts.total(),
        }
        return {
            "version": _METADATA_VERSION,
            "storage_identifier": "mcap",
            **extent,
            "topics_with_message_count": [
                {
                    "topic_metadata": {
                        "name": topic.name,
                        "type": topic.type,
                        "serialization_format": "cdr",
                        "offered_qos_profiles": [_QOS],
                        "type_description_hash": _describe(topic.type)[1],
                    },
                    "message_count": count,
                }
                for topic, count in sorted(self._counts.items())
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **extent}],
            "custom_data": dict(custom_data),
            "ros_distro": "jazzy",
        }


@cache
def _describe(type_name: str) -> tuple[str, str]:
    """A type's definition with those that it uses, and its hash."""
    return typestore().generate_msgdef(type_name, ros_version=2)[0], typestore().hash_rihs01(type_name)


def _dump(content: Any) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)

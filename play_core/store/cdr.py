"""ROS 2 message types and their wire format, without ROS."""

import struct
from functools import cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from play_core.resources import share_dir

TF_TYPE = "tf2_msgs/msg/TFMessage"
VERDICT_TYPE = "robot_play/msg/Verdict"


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    definition = (share_dir() / "msg" / "Verdict.msg").read_text(encoding="utf-8")
    store.register(get_types_from_msg(definition, VERDICT_TYPE))
    return store


def message(type_name: str, *fields: Any, **named_fields: Any) -> Any:
    """A message of a type such as `geometry_msgs/Pose`, with every field given."""
    return typestore().types[type_name.replace("/", "/msg/")](*fields, **named_fields)


def encode(content: Any) -> bytes:
    return bytes(typestore().serialize_cdr(content, content.__msgtype__, little_endian=True))


def decode(type_name: str, data: bytes) -> Any:
    return typestore().deserialize_cdr(data, type_name)


def stamp_ns_of(type_name: str, data: bytes) -> int:
    """The stamp of an encoded message that begins with a header, or of a TFMessage's first transform."""
    # Four bytes name the encoding, the second giving the byte order. A list starts with its length.
    seconds, nanoseconds = struct.unpack_from(
        "<iI" if data[1] else ">iI", data, 8 if type_name == TF_TYPE else 4
    )
    return int(seconds * 10**9 + nanoseconds)

"""Keeps DDS on the loopback interface."""

import fcntl
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import rclpy

from play_core.resources import share_dir
from play_nodes.graph import NODES

# Room for two full RGB-D observations, three times over.
_SEGMENT_BYTES = 32 * 2**20
_SHARED_MEMORY = Path("/dev/shm")
_SETTLED_S = 10
_OTHER_ROUTES = (
    "ROS_LOCALHOST_ONLY",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
)


def use_loopback() -> None:
    """Set this process's environment. Call it before `rclpy.init`."""
    if "fastrtps" not in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps"):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        return
    _remove_dead_segments()
    # Containers often have 64 MB in all.
    segment_bytes = min(_SEGMENT_BYTES, shutil.disk_usage(_SHARED_MEMORY).total // (2 * len(NODES)))
    profile = str(share_dir() / "config" / "fastdds.xml")
    for name in _OTHER_ROUTES:
        os.environ.pop(name, None)
    os.environ.update(
        # Any other range adds transports of its own to the profile's.
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
        ROBOT_PLAY_SEGMENT_BYTES=str(segment_bytes),
        FASTDDS_DEFAULT_PROFILES_FILE=profile,
    )
    # Jazzy, the last release without this class, knows only the old name. Later ones warn of it.
    if not hasattr(rclpy, "InitContextManager"):
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = profile


def _remove_dead_segments() -> None:
    """Free the shared memory of killed nodes, as `fastdds shm clean` does. A live owner holds its lock."""
    for lock in _SHARED_MEMORY.glob(f"fast*_{'[0-9a-f]' * 16}_el"):
        with suppress(OSError), lock.open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_uid == os.getuid() and time.time() - status.st_mtime > _SETTLED_S:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                lock.unlink()

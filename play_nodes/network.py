"""Keeps DDS on the loopback interface."""

import os
import shutil

from play_core.resources import share_dir
from play_nodes.graph import NODES

# Room for two full RGB-D observations, three times over.
_SEGMENT_BYTES = 32 * 2**20


def use_loopback() -> None:
    """Set this process's environment. Call it before `rclpy.init`."""
    if "fastrtps" not in (os.environ.get("RMW_IMPLEMENTATION") or "fastrtps"):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        return
    # Containers often have 64 MB in all.
    segment_bytes = min(_SEGMENT_BYTES, shutil.disk_usage("/dev/shm").total // (2 * len(NODES)))
    profile = str(share_dir() / "config" / "fastdds.xml")
    os.environ.pop("ROS_LOCALHOST_ONLY", None)
    os.environ.pop("ROS_DISCOVERY_SERVER", None)
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.update(
        # Any other range adds transports of its own to the profile's.
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",
        ROBOT_PLAY_SEGMENT_BYTES=str(segment_bytes),
        # Kilted's name for it, and Jazzy's.
        FASTDDS_DEFAULT_PROFILES_FILE=profile,
        FASTRTPS_DEFAULT_PROFILES_FILE=profile,
    )

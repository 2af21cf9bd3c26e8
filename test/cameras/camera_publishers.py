"""ROS cameras on loopback, which publish as real drivers do."""

import array
import itertools
import struct
import threading
import time

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from cameras.camera_world import MATRIX, SIZE, draw, fields_of
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

RELIABLE = QoSProfile(depth=5)
BEST_EFFORT = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_NUMBERS = itertools.count()


def raw(pixels, encoding, padding=0):
    rows = np.pad(
        np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), [(0, 0), (0, padding)]
    )
    return Image(
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array.array("B", rows.tobytes()),
    )


def compressed(pixels, kind, suffix=".png", header=b""):
    return CompressedImage(
        format=kind, data=array.array("B", header + cv2.imencode(suffix, pixels)[1].tobytes())
    )


def millimetres(depth_m):
    return np.rint(depth_m * 1000).astype(np.uint16)


def compressed_depth_32(depth_m):
    """As compressed_depth_image_transport does with its defaults."""
    a = 100 * 101
    b = 1 - a / 10
    inverse = np.where(depth_m < 10, a / depth_m + b, 0).astype(np.uint16)
    return compressed(inverse, "32FC1; compressedDepth png", header=struct.pack("<iff", 0, a, b))


def info(k=MATRIX, p=None, d=(0,) * 5, size=SIZE, model="plumb_bob", **fields):
    p = np.c_[k if p is None else p, np.zeros(3)]
    return CameraInfo(
        width=size[0],
        height=size[1],
        distortion_model=model,
        d=[float(value) for value in d],
        k=k.ravel().tolist(),
        p=p.ravel().tolist(),
        **fields,
    )


class Driver:
    """Each tick has one stamp, and changes a corner of colour and of depth, as noise would.

    Change `stamp`, `frozen` or `paused` while it runs, to make faults.
    """

    def __init__(
        self,
        node,
        *,
        rgb=None,
        depth_m=None,
        color=lambda rgb: raw(rgb, "rgb8"),
        depth=lambda depth_m: raw(millimetres(depth_m), "16UC1"),
        color_info=None,
        depth_info=None,
        color_topic="color/image_raw",
        depth_topic="aligned/image_raw",
        depth_frame=None,
        qos=RELIABLE,
        info_qos=None,
        stamp=time.time,
        name=None,
    ):
        self.name = name or f"camera{next(_NUMBERS)}"
        self.frame = f"{self.name}_color_optical_frame"
        self.stamp, self.frozen, self.paused, self.ticks = stamp, set(), set(), 0
        self.settings = {"driver": "ros", "color_topic": f"/{self.name}/{color_topic}"}
        self._node, self._ended = node, threading.Event()
        self._rgb = draw()[0] if rgb is None else rgb.copy()
        self._depth_m = draw()[1] if depth_m is None else depth_m.copy()
        color_info = info() if color_info is None else color_info
        parts = {
            "color": (color_topic, lambda: color(self._rgb), qos),
            "info": color_info and ("color/camera_info", lambda: color_info, info_qos or qos),
            "depth": depth and (depth_topic, lambda: depth(self._depth_m), qos),
            "depth_info": depth_info and ("aligned/camera_info", lambda: depth_info, qos),
        }
        self._parts = {
            part: (node.create_publisher(type(terms[1]()), f"/{self.name}/{terms[0]}", terms[2]), terms[1])
            for part, terms in parts.items()
            if terms
        }
        if depth:
            self.settings["depth_topic"] = f"/{self.name}/{depth_topic}"
        if info_qos is LATCHED:
            self._parts["info"][0].publish(color_info)
            self.paused.add("info")
        self._depth_frame = depth_frame or self.frame
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._ended.set()
        self._thread.join()
        for publisher, _ in self._parts.values():
            self._node.destroy_publisher(publisher)

    def _run(self):
        while not self._ended.wait(0.02):
            self.ticks += 1
            if "color" not in self.frozen:
                self._rgb[:8, 8:16] = self.ticks % 100
            if "depth" not in self.frozen:
                self._depth_m[0, 0] = self._depth_m[0, 1] + 0.001 * (self.ticks % 2) - 0.0005
            seconds, nanoseconds = divmod(round(self.stamp() * 1e9), 10**9)
            for part, (publisher, make) in self._parts.items():
                if part not in self.paused:
                    message = make()
                    frame = self._depth_frame if "depth" in part else self.frame
                    message.header = Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame)
                    publisher.publish(message)


def publish_static(node, *edges):
    """Each edge is a parent, a child and `parent_from_child`. Returns the publisher."""
    transforms = []
    for parent, child, pose in edges:
        fields = fields_of(pose)
        transform = Transform(
            translation=Vector3(**fields["translation"]), rotation=Quaternion(**fields["rotation"])
        )
        transforms.append(
            TransformStamped(header=Header(frame_id=parent), child_frame_id=child, transform=transform)
        )
    publisher = node.create_publisher(TFMessage, "/tf_static", LATCHED)
    publisher.publish(TFMessage(transforms=transforms))
    return publisher

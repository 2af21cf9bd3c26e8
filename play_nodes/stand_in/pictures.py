"""One of the stand-in's cameras, as its driver would publish it."""

from typing import Any

import cv2
import numpy as np
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from play_core.demos.images import encode_jpeg
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array
from play_core.store.telemetry import DEPTH_HEADER
from play_nodes.convert import sequence, time_to_msg
from play_nodes.stand_in.names import CameraNames, Style
from play_rigs.assets.noise import noisy_colour, noisy_depth
from play_rigs.scene import SceneCamera

# Pincushion, so that the raw picture shows nothing beyond the edges of the rendered one.
_DISTORTION = (0.06, 0.01, 0.0005, -0.0003, 0.0)
_JPEG_QUALITY = 95


def lens_of(sensor: SceneCamera, style: Style) -> Lens:
    coefficients = np.array(_DISTORTION) * (style == "compressed")
    return Lens(sensor.width, sensor.height, sensor.calibrated(np.eye(4)).matrix, "plumb_bob", coefficients)


class CameraDriver:
    def __init__(self, node: Node, sensor: SceneCamera, names: CameraNames) -> None:
        self._noise, self._names, self._lens = sensor.noise, names, lens_of(sensor, names.style)
        is_compressed = names.style == "compressed"
        reliability = ReliabilityPolicy.BEST_EFFORT if is_compressed else ReliabilityPolicy.RELIABLE
        kind, qos = CompressedImage if is_compressed else Image, QoSProfile(depth=2, reliability=reliability)
        self._publishers = [
            node.create_publisher(*topic, qos)
            for topic in (
                (CameraInfo, names.info_topic),
                (kind, names.color_topic),
                (kind, names.depth_topic),
            )
        ]

    @property
    def is_watched(self) -> bool:
        return any(publisher.get_subscription_count() for publisher in self._publishers)

    def messages(self, rgb: Array, depth_m: Array, rng: np.random.Generator) -> list[Any]:
        """A perfect pinhole's pictures, as this camera would report them."""
        lens = self._lens
        rgb = noisy_colour(lens.distorted(rgb), self._noise, rng)
        depth_m = noisy_depth(np.nan_to_num(lens.distorted(depth_m, nearest=True)), self._noise, rng)
        info = CameraInfo(
            width=lens.width,
            height=lens.height,
            distortion_model=lens.model,
            d=lens.coefficients.tolist(),
            k=lens.matrix.ravel(),
            r=np.eye(3).ravel(),
            p=(lens.matrix @ np.eye(3, 4)).ravel(),
        )
        if self._names.style == "zed":
            return [info, _image(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), "bgra8"), _image(depth_m, "32FC1")]
        millimetres = np.round(np.nan_to_num(depth_m) * 1000).astype(np.uint16)
        if self._names.style == "realsense":
            return [info, _image(rgb, "rgb8"), _image(millimetres, "16UC1")]
        jpeg = np.frombuffer(encode_jpeg(rgb, _JPEG_QUALITY), np.uint8)
        png = np.append(np.frombuffer(DEPTH_HEADER, np.uint8), cv2.imencode(".png", millimetres)[1])
        return [
            info,
            CompressedImage(format="rgb8; jpeg compressed bgr8", data=sequence(jpeg, "B")),
            CompressedImage(format="16UC1; compressedDepth png", data=sequence(png, "B")),
        ]

    def publish(self, messages: list[Any], stamp_s: float) -> None:
        for publisher, message in zip(self._publishers, messages, strict=True):
            message.header = Header(stamp=time_to_msg(stamp_s), frame_id=self._names.optical_frame)
            publisher.publish(message)


def _image(pixels: Array, encoding: str) -> Any:
    (height, width), data = pixels.shape[:2], sequence(np.ascontiguousarray(pixels).view(np.uint8), "B")
    return Image(height=height, width=width, encoding=encoding, step=len(data) // height, data=data)

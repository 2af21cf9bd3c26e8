"""A camera that a ROS driver publishes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import cv2
import numpy as np
from rclpy.node import Node
from rosbags.serde import SerdeError

from play_core.geometry.camera import Camera
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array
from play_core.ros_images import depth_m_of, is_calibrated, is_rectified, lens_of, rgb_of
from play_core.store.cdr import typestore
from play_nodes.outside.camera_topics import IMAGE_TYPES, INFO_TYPES, Follower, info_topic_beside
from play_rigs.hardware.camera_feed import Feed, Frame
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.hardware.camera_source import GivenLens, check_size

_GRAPH_PERIOD_S = 0.2
_PLAUSIBLE_DEPTH_M = (0.03, 5.0)
_REGISTER = (
    "set depth_topic to the depth that is registered to it (realsense-ros: aligned_depth_to_color/image_raw, "
    "with align_depth.enable:=true; ZED: depth/depth_registered)"
)


class _Info:
    """The latest CameraInfo of a topic, decoded only when it is asked for."""

    def __init__(self, node: Node, topic: str) -> None:
        self.follower = Follower(node, topic, INFO_TYPES, self._on_info)
        self.encoded: tuple[bytes, str] | None = None
        self._lens: Lens | None = None

    def _on_info(self, data: bytes, kind: str) -> None:
        self.encoded = data, kind

    def lens(self, rectified: bool) -> Lens | None:
        """None for a camera that has not been calibrated."""
        info: Any = self.encoded and typestore().deserialize_cdr(*self.encoded)
        if not (info and is_calibrated(info)):
            return None
        with _about(self.follower.topic):
            lens = lens_of(info, rectified)
        # The earlier one has its maps made.
        if self._lens is None or not _same(lens, self._lens):
            self._lens = lens
        return self._lens


class RosCamera:
    """Implements `CameraSource`."""

    def __init__(
        self,
        node: Node,
        settings: CameraSettings,
        arrivals: threading.Condition,
        lens: GivenLens | None,
    ) -> None:
        self._node, self._settings, self._given = node, settings, lens
        typestore()  # Slow the first time, so not left to the node's thread.
        color_topic, depth_topic = str(settings.color_topic), settings.depth_topic
        self._rectified = is_rectified(color_topic) if settings.rectified is None else settings.rectified
        self.color = Feed(color_topic, settings, arrivals)
        self.depth = Feed(depth_topic, settings, arrivals, is_depth=True) if depth_topic else None
        self._images = {
            feed: Follower(node, feed.label, IMAGE_TYPES, partial(self._on_image, feed))
            for feed in (self.color, self.depth)
            if feed
        }
        info_topic = settings.info_topic or info_topic_beside(color_topic)
        self._info = None if lens else _Info(node, info_topic)
        self._depth_rectified = self._rectified or is_rectified(depth_topic or "")
        self._depth_info = None
        if depth_topic:
            topic = settings.depth_info_topic or info_topic_beside(depth_topic)
            # Depth that lies on the colour image's pixels has the same lens, even one that a file replaces.
            differs = settings.depth_info_topic or self._depth_rectified != self._rectified
            if differs or (topic != info_topic and not lens):
                self._depth_info = _Info(node, topic)
        self._followers = [
            *self._images.values(),
            *(info.follower for info in (self._info, self._depth_info) if info),
        ]
        self._closed = False
        self._timer = node.create_timer(_GRAPH_PERIOD_S, self._on_timer)

    def close(self) -> None:
        """The node's thread does the rest, as it may be using the subscriptions."""
        self._closed = True

    def check(self) -> None:
        """A driver may always come back."""

    def reopen(self) -> None:
        """The subscriptions stay, and hear a driver that comes back."""

    def lacking(self) -> str | None:
        for follower in self._images.values():
            if follower.publisher_count > 1:
                return (
                    f"{follower.topic} has {follower.publisher_count} publishers, whose images would mix; "
                    "give each driver a name of its own, or wait 20 s if one was just killed"
                )
        for field, follower in self._missing_info().items():
            return f"{follower.topic} is silent; {follower.silence(field)}; or give an `intrinsics` file"
        return None

    def silence(self, feed: Feed) -> str:
        return self._images[feed].silence("color_topic" if feed is self.color else "depth_topic")

    def lens(self) -> Lens:
        if self._given:
            if self._rectified and self._given.lens.is_distorted and not self._given.is_refined:
                raise ValueError(
                    f"{self._given.source} has distortion, but {self.color.label} is rectified; use the raw "
                    "image's topic, or set `rectified: false` if the file was made from these very images"
                )
            return self._given.lens
        if not (lens := self._info and self._info.lens(self._rectified)):
            raise ValueError(
                "its camera_info is uncalibrated; calibrate it with ROS's camera_calibration or OpenCV, "
                "and give that file as `intrinsics`"
            )
        return lens

    def rgb(self, frame: Frame) -> Array:
        with _about(self.color.label):
            rgb = rgb_of(frame.content)
        check_size(rgb, self.lens(), self._given.source if self._given else "its camera_info")
        return rgb

    def undistorted(self, rgb: Array) -> Array:
        return self.lens().undistorted(rgb)

    def depth_m(self, frame: Frame, color: Frame) -> Array:
        settings, lens = self._settings, self.lens()
        with _about(str(settings.depth_topic)):
            own, colors = _frame_id(frame), _frame_id(color)
            if own != colors and not settings.depth_is_registered:
                raise ValueError(
                    f"its frame is {own or 'empty'}, but colour's is {colors or 'empty'}; {_REGISTER}, "
                    "or set `depth_is_registered: true` if this one is"
                )
            depth_m = depth_m_of(frame.content, settings.depth_unit_m)
            _check_unit(depth_m)
            return _resampled(depth_m, self._depth_lens(depth_m, lens), lens)

    def optical_frame(self) -> str | None:
        latest = self.color.latest
        return self._settings.optical_frame or (latest and _frame_id(latest)) or None

    def child_from_optical(self, child_frame: str) -> Array | None:
        return np.eye(4) if child_frame == self.optical_frame() else None

    def _missing_info(self) -> dict[str, Follower]:
        """By the setting that names each. Depth needs no camera_info unless it has one."""
        needed = {"info_topic": self._info}
        if self._depth_info and (self._settings.depth_info_topic or self._depth_info.follower.offered_types):
            needed["depth_info_topic"] = self._depth_info
        return {field: info.follower for field, info in needed.items() if info and not info.encoded}

    def _depth_lens(self, depth_m: Array, color: Lens) -> Lens:
        """By its own camera_info, or else as the colour image at another scale."""
        if self._depth_info and (lens := self._depth_info.lens(self._depth_rectified)):
            check_size(depth_m, lens, self._depth_info.follower.topic)
            return lens
        if self._depth_rectified != self._rectified and color.is_distorted:
            raise ValueError("it is rectified, and colour is not; name its camera_info as depth_info_topic")
        height, width = depth_m.shape
        if (width, height) == (color.width, color.height):
            return color
        if abs(width * color.height / color.width - height) > 1:
            raise ValueError(
                f"it is {width}×{height}, which is not colour's {color.width}×{color.height} at any scale; "
                f"{_REGISTER}, or name its camera_info as depth_info_topic"
            )
        matrix = Camera(color.width, color.height, color.matrix, np.eye(4)).resized(width, height).matrix
        return Lens(width, height, matrix, color.model, color.coefficients)

    def _on_image(self, feed: Feed, data: bytes, kind: str) -> None:
        try:
            # This copies no pixels, unlike rclpy's own conversion.
            message: Any = typestore().deserialize_cdr(memoryview(data), kind)
        except SerdeError:
            # An error here would end the thread that also hears the arm. The camera counts as silent.
            return
        feed.add(message.header.stamp.sec + message.header.stamp.nanosec / 1e9, message.data, message)

    def _on_timer(self) -> None:
        for follower in self._followers:
            if self._closed:
                follower.close()
            else:
                follower.update()
        if self._closed:
            self._node.destroy_timer(self._timer)


@contextmanager
def _about(topic: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{topic}: {error}") from None


def _frame_id(frame: Frame) -> str:
    return str(frame.content.header.frame_id).lstrip("/")


def _same(a: Lens, b: Lens) -> bool:
    return (a.width, a.height, a.model) == (b.width, b.height, b.model) and (
        np.array_equal(a.matrix, b.matrix) and np.array_equal(a.coefficients, b.coefficients)
    )


def _check_unit(depth_m: Array) -> None:
    sample_m = depth_m[::4, ::4]
    known_m = sample_m[np.isfinite(sample_m)]
    if (
        known_m.size
        and not _PLAUSIBLE_DEPTH_M[0] <= (median_m := np.median(known_m)) <= _PLAUSIBLE_DEPTH_M[1]
    ):
        raise ValueError(
            f"its median is {median_m:.3g} m; set depth_unit_m to the metres that a value of 1 stands for"
        )


def _resampled(depth_m: Array, own: Lens, color: Lens) -> Array:
    """Onto the undistorted colour image. Nearest, since a blend across an edge is a surface in mid-air."""
    depth_m = own.undistorted(depth_m, nearest=True)
    if (own.width, own.height) == (color.width, color.height) and np.allclose(own.matrix, color.matrix):
        return depth_m
    color_from_own = (color.matrix @ np.linalg.inv(own.matrix))[:2]
    size = (color.width, color.height)
    return cv2.warpAffine(depth_m, color_from_own, size, flags=cv2.INTER_NEAREST, borderValue=[np.nan])

"""Turns the bytes of an uncompressed image into pixels. Encodings are named as in sensor_msgs/Image."""

import re

import cv2
import numpy as np

from play_core.demos.images import depth_from_counts
from play_core.geometry.poses import Array

_COLORS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    # OpenCV names a mosaic by its second row and column, and ROS by its first.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": (1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, cv2.COLOR_YUV2RGB_NV21),
}
# Images with no stated order come from cv_bridge, and so are in OpenCV's.
_ALIASES = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv", "8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8"}
_DEPTHS = {"16uc1": "u2", "mono16": "u2", "16sc1": "i2", "32sc1": "i4", "32fc1": "f4", "64fc1": "f8"}


def rgb_from_bytes(
    data: Array, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> Array:
    """(H, W, 3) uint8. `step` is the bytes in a row. Raises ValueError."""
    name = _ALIASES.get(encoding.lower(), encoding.lower())
    kind = name if name in _COLORS else re.sub(r"(8|16)$", "", name)
    if kind not in _COLORS:
        raise ValueError(f"its encoding, {encoding!r:.30}, is not one of colour; use an rgb8 or bgr8 topic")
    channels, conversion = _COLORS[kind]
    rows = height * 3 // 2 if kind.startswith("nv") else height
    pixels = _rows(data, "u2" if name.endswith("16") else "u1", big_endian, rows, width * channels, step)
    pixels = as_bytes(pixels).reshape(rows, width, channels)
    try:
        return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error:
        raise ValueError(f"{width}×{height} is no size for {encoding}; use an rgb8 or bgr8 topic") from None


def depth_from_bytes(
    data: Array, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> Array:
    """(H, W) values, in the unit and type that the camera sent. Raises ValueError."""
    if encoding.lower() not in _DEPTHS:
        raise ValueError(f"its encoding, {encoding!r:.30}, is not one of depth; use a 16UC1 or 32FC1 topic")
    return _rows(data, _DEPTHS[encoding.lower()], big_endian, height, width, step)


def metres_from(values: Array, unit_m: float | None) -> Array:
    """float32, NaN where unknown. By default whole numbers are millimetres, and others metres (REP 118)."""
    if values.dtype == np.uint16:
        return depth_from_counts(values, unit_m or 0.001)
    with np.errstate(over="ignore", invalid="ignore"):
        depth_m: Array = (values * (unit_m or (1.0 if values.dtype.kind == "f" else 0.001))).astype(
            np.float32
        )
    depth_m[~(np.isfinite(depth_m) & (depth_m > 0))] = np.nan
    return depth_m


def as_bytes(pixels: Array) -> Array:
    """The top eight bits of 16-bit pixels."""
    return pixels if pixels.dtype == np.uint8 else (pixels >> 8).astype(np.uint8)


def _rows(data: Array, code: str, big_endian: bool, rows: int, values: int, step: int) -> Array:
    """Without their padding, in this machine's byte order."""
    dtype = np.dtype((">" if big_endian else "<") + code)
    used = values * dtype.itemsize
    # Publishers that are written by hand often leave `step` at 0, or at the width.
    if len(data) == rows * used:
        step = used
    if not (rows and values and step >= used and len(data) >= rows * step):
        raise ValueError("its data does not fit its size, step and encoding; correct its publisher")
    unpadded = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :used])
    return unpadded.view(dtype).astype(code, copy=False)

"""Decodes sensor_msgs/Image, CompressedImage and CameraInfo. Each function raises ValueError with the fix."""

import io
import re
import struct
from typing import Any

import cv2
import numpy as np
from PIL import Image

from play_core.geometry.camera import Camera
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array
from play_core.pixels import as_bytes, depth_from_bytes, metres_from, rgb_from_bytes

_PNG = b"\x89PNG"
_DEPTH_HEADER = struct.Struct("<iff")
"""compressedDepth's: a format, and the two numbers that turn inverse depth into depth."""


def rgb_of(message: Any) -> Array:
    if not hasattr(message, "format"):
        return rgb_from_bytes(*_layout(message))
    # image_transport writes `ORIGINAL; jpeg compressed HELD`, where HELD is empty if it converted nothing.
    original, _, held = (part.strip() for part in message.format.partition(";"))
    image = _decoded(message.data.tobytes(), message.format)
    if len(image.getbands()) == 1 and image.mode != "P":
        grey = as_bytes(np.asarray(image))
        encoding = f"{original.rstrip('816')}8" if original.startswith("bayer_") else "mono8"
        return rgb_from_bytes(grey.ravel(), encoding, image.width, image.height, image.width)
    rgb = np.array(image.convert("RGB"))
    # OpenCV took the channels for BGR as it encoded them.
    return cv2.cvtColor(rgb, cv2.COLOR_BGR2RGB) if held.rpartition(" ")[2].startswith("rgb") else rgb


def depth_m_of(message: Any, unit_m: float | None) -> Array:
    if not hasattr(message, "format"):
        return metres_from(depth_from_bytes(*_layout(message)), unit_m)
    data = message.data.tobytes()
    if "rvl" in message.format:
        raise ValueError("RVL is not read; set the publisher's compressedDepth format to png")
    has_header = data.startswith(_PNG, _DEPTH_HEADER.size)
    image = _decoded(data[_DEPTH_HEADER.size :] if has_header else data, message.format)
    if not image.mode.startswith("I"):
        raise ValueError("it holds 8-bit pictures of depth; use the raw topic, or the compressedDepth one")
    counts = np.asarray(image).astype(np.uint16)
    if not (has_header and message.format.upper().startswith("32FC1")):
        return metres_from(counts, unit_m)
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The encoder rounds down, so the middle of a step is half a count up.
        return metres_from(np.where(counts > 0, scale / (counts + 0.5 - offset), np.nan), unit_m)


def is_calibrated(info: Any) -> bool:
    return bool(info.k[0] or info.p[0])


def is_rectified(topic: str) -> bool:
    """realsense-ros names a D405's colour `image_rect_raw`, though it has distortion."""
    return bool(re.search(r"[/_]rect(ified)?(?!_raw)([/_]|$)", topic))


def lens_of(info: Any, rectified: bool) -> Lens:
    """Of the image as it is published, which is after the region of interest and binning."""
    # Some drivers fill in only one of the two matrices.
    use_p = bool(info.p[0]) and (rectified or not info.k[0])
    matrix = np.array(np.reshape(info.p, (3, 4))[:, :3] if use_p else np.reshape(info.k, (3, 3)), float)
    width, height, roi = info.width, info.height, info.roi
    if roi.width and roi.height and (roi.width, roi.height) != (width, height):
        if rectified and np.any(info.d):
            raise ValueError(
                "a rectified region of interest has no certain centre; use the raw image's topic"
            )
        matrix[:2, 2] -= roi.x_offset, roi.y_offset
        width, height = roi.width, roi.height
    across, down = info.binning_x or 1, info.binning_y or 1
    width, height = width // across, height // down
    if not (width and height):
        raise ValueError("its width or height is 0; correct its publisher, or give an `intrinsics` file")
    matrix = Camera(width * across, height * down, matrix, np.eye(4)).resized(width, height).matrix
    if rectified or use_p or not (np.any(info.d) or info.distortion_model == "equidistant"):
        return Lens.pinhole(width, height, matrix)
    if info.distortion_model == "equidistant":
        # realsense-ros pads these to five.
        return Lens(width, height, matrix, "equidistant", info.d if np.any(info.d[4:]) else info.d[:4])
    model = info.distortion_model or "plumb_bob"
    if model in ("plumb_bob", "rational_polynomial"):
        # One is the other with fewer terms, and drivers do not always name the one that they send.
        model = "plumb_bob" if len(info.d) <= 5 else "rational_polynomial"
    return Lens(width, height, matrix, model, info.d)


def _layout(message: Any) -> tuple[Array, str, int, int, int, bool]:
    return (
        message.data,
        message.encoding,
        message.width,
        message.height,
        message.step,
        bool(message.is_bigendian),
    )


def _decoded(data: bytes, kind: str) -> Image.Image:
    # Pillow, because OpenCV pads a truncated JPEG with grey and reports success.
    try:
        image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "TIFF", "WEBP"))
        image.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise ValueError(f"its data, {kind!r:.50}, is no whole JPEG or PNG; use the raw topic") from None
    return image

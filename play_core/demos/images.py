"""Reads and writes colour and depth images."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from play_core.errors import BadInput
from play_core.files import read_bytes
from play_core.geometry.poses import Array

DEPTH_UNIT_M = 0.001
_MOST_PIXELS = 52_000_000


def read_image(path: Path) -> Array:
    """An (H, W, 3) uint8 RGB image, turned the way that a viewer shows it."""
    image = _decode(path)
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.array(ImageOps.exif_transpose(image).convert("RGB"))


def read_depth(path: Path, unit_m: float) -> Array:
    image = _decode(path)
    if not image.mode.startswith("I"):
        raise BadInput(f"{path}: is not a 16-bit single-channel image; save raw depth, not a picture of it")
    return depth_from_counts(np.asarray(image), unit_m)


def depth_from_counts(counts: Array, unit_m: float = DEPTH_UNIT_M) -> Array:
    """Metres, NaN where the count is 0, or the 65,535 with which some sensors mark saturation."""
    depth_m: Array = counts.astype(np.float32) * np.float32(unit_m)
    depth_m[(counts == 0) | (counts == np.iinfo(np.uint16).max)] = np.nan
    return depth_m


def depth_to_counts(depth_m: Array) -> Array:
    """Whole millimetres as uint16, 0 where unknown or too far to hold."""
    counts = np.rint(depth_m / DEPTH_UNIT_M)
    return np.where((counts > 0) & (counts < np.iinfo(np.uint16).max), counts, 0).astype(np.uint16)


def encode_jpeg(rgb: Array, quality: int) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def encode_png(rgb: Array) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes()


def decode_jpeg(data: Array) -> Array:
    """One that we have written."""
    return cv2.cvtColor(np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB)


def encode_depth_png(depth_m: Array) -> bytes:
    return cv2.imencode(".png", depth_to_counts(depth_m))[1].tobytes()


def _decode(path: Path) -> Image.Image:
    # Pillow, because OpenCV pads a truncated JPEG with grey and reports success.
    data = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM", "GIF"))
        if image.width * image.height > _MOST_PIXELS:
            raise Image.DecompressionBombError
        image.load()
    except Image.DecompressionBombError:
        raise BadInput(
            f"{path}: is larger than the limit of {_MOST_PIXELS / 1e6:g} megapixels; scale it down"
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise BadInput(f"{path}: is not a whole, readable image; save it again as PNG or JPEG") from None
    return image

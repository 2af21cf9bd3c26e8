"""What the page takes from each bag: a small picture, and where the hand meant to grasp and to let go."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from play_core.demos.images import encode_jpeg
from play_core.errors import BadInput
from play_core.geometry.frames import poses_of
from play_core.geometry.poses import Array, position_of
from play_core.store import topics
from play_core.store.bag_reader import read_messages, stamp_of

# A page of this many pixels is about 80 MB, which a browser opens in a few seconds.
_PIXELS = 350e6
_LEAST_PX, _MOST_PX = 54, 240
_PIXELS_PER_SQUARE_HEIGHT = 2 * 3 * 4 / 3
_NEEDS_A_LOOK = 4
_QUALITY = 60


@dataclass(frozen=True)
class Glimpse:
    """`jpeg` has each camera's view from before the motion above that from after. `spots_m` is (W, 2)."""

    jpeg: bytes = b""
    spots_m: Array | None = None


def heights_px(are_successes: Sequence[bool]) -> list[int]:
    """Of each attempt's views. A long session gets smaller ones, and its failures four times the pixels."""
    weights = np.where(are_successes, 1, _NEEDS_A_LOOK)
    heights = np.sqrt(_PIXELS / _PIXELS_PER_SQUARE_HEIGHT * weights / max(weights.sum(), 1))
    return list(map(int, heights.clip(_LEAST_PX, _MOST_PX)))


def glimpse_of(bag: Path | None, height_px: int) -> Glimpse:
    """As much as the bag gives, if it is there at all."""
    shots: dict[float, dict[str, Array]] = defaultdict(dict)
    spots_m = None
    with suppress(BadInput):
        for topic, content in read_messages(bag, _is_wanted) if bag else ():
            if topic != topics.ANCHORS:
                shots[stamp_of(content)][topic.name] = content.data
            elif content.poses:
                spots_m = position_of(poses_of(content.poses))[:, :2]
    if not shots:
        return Glimpse(spots_m=spots_m)
    strips = [
        np.hstack([_small(data, height_px) for _, data in sorted(shots[stamp_s].items())])
        for stamp_s in sorted({min(shots), max(shots)})
    ]
    width = max(strip.shape[1] for strip in strips)
    padded = [np.pad(strip, ((0, 0), (0, width - strip.shape[1]), (0, 0))) for strip in strips]
    return Glimpse(encode_jpeg(np.vstack(padded), _QUALITY), spots_m)


def _is_wanted(name: str) -> bool:
    return name == topics.ANCHORS.name or name.endswith("/snapshot/color/compressed")


def _small(data: Array, height_px: int) -> Array:
    reduction = cv2.IMREAD_REDUCED_COLOR_4 if height_px <= _MOST_PX / 2 else cv2.IMREAD_REDUCED_COLOR_2
    bgr = np.asarray(cv2.imdecode(data, reduction))
    size = round(bgr.shape[1] * height_px / bgr.shape[0]), height_px
    return np.asarray(cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)[..., ::-1])

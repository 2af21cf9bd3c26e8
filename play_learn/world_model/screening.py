"""A recorded episode beside its imagined twin: as a video, and as errors a second ahead."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from play_core.geometry.poses import Array
from play_core.video import VideoWriter
from play_learn.world_model.imagining import Imagination
from play_learn.world_model.reels import Reel

_LEAST_WIDTH_PX, _CAPTION_PX = 256, 22


def write_film(path: Path, imagination: Imagination, reel: Reel, guides: Array, actions: Array) -> None:
    """A row for each camera. After the first frame, the model sees only its own."""
    (width, height), rate_hz = imagination.world.card.size, imagination.world.card.settings.rate_hz
    zoom = -(-_LEAST_WIDTH_PX // width)
    caption = np.zeros((_CAPTION_PX, 2 * zoom * width, 3), np.uint8)
    for column, text in enumerate(("real", "imagined")):
        cv2.putText(
            caption,
            text,
            (column * zoom * width + 6, 16),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.5,
            (255,) * 3,
            1,
            cv2.LINE_AA,
        )
    imagined = (
        frame
        for part in (reel.frames[:1], *imagination.film(reel.frames[:1], guides, actions))
        for frame in part
    )
    size = caption.shape[1], _CAPTION_PX + zoom * height * len(reel.cameras)
    with closing(VideoWriter(path, size, rate_hz)) as video:
        for pair in zip(reel.frames, imagined, strict=True):
            both = cv2.resize(np.hstack([np.vstack(one) for one in pair]), None, fx=zoom, fy=zoom)
            video.write(np.vstack([caption, both]))


def seconds_ahead(
    imagination: Imagination, reel: Reel, guides: Array, actions: Array
) -> Iterator[tuple[Array, Array, Array]]:
    """For each whole second: the frame that is imagined for its end, the real one, and that at its start."""
    ahead = imagination.world.card.settings.rate_hz
    for row in range(0, len(reel.frames) - ahead, ahead):
        end = row + 1 + ahead
        *_, imagined = imagination.film(reel.frames[: row + 1], guides[:end], actions[:end])
        yield imagined[-1], reel.frames[end - 1], reel.frames[row]

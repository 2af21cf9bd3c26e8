"""Writes and reads MP4 files, frame by frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av

from play_core.errors import BadInput
from play_core.geometry.poses import Array

# With a keyframe in every two, a learner can seek to any frame cheaply.
_OPTIONS = {"crf": "20", "preset": "ultrafast", "g": "2", "bf": "0"}


def pixel_format(size: tuple[int, int]) -> str:
    return "yuv444p" if any(side % 2 for side in size) else "yuv420p"


class VideoWriter:
    """H.264, in which frame n is at n / `fps` exactly."""

    def __init__(self, path: Path, size: tuple[int, int], fps: int) -> None:
        self._file = av.open(str(path.absolute()), "w", format="mp4")
        self._stream: Any = self._file.add_stream("libx264", fps, options=_OPTIONS)
        self._stream.width, self._stream.height = size
        self._stream.pix_fmt = pixel_format(size)
        self._count = 0

    def write(self, rgb: Array) -> None:
        frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
        frame.pts, self._count = self._count, self._count + 1
        self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._file:
            self._file.mux(self._stream.encode())


def frame_at(path: Path, time_s: float) -> Array:
    """The RGB frame nearest to that time; for infinity, the last. Raises BadInput."""
    with _opened(path) as file:
        stream, nearest = file.streams.video[0], None
        seek_s = min(time_s, (file.duration or 0) / av.time_base - 1)
        if seek_s > 0:
            file.seek(int(seek_s / stream.time_base), stream=stream)
        for frame in file.decode(stream):
            if frame.time > time_s and nearest is not None and frame.time - time_s > time_s - nearest.time:
                break
            nearest = frame
        if nearest is None:
            raise BadInput(f"{path}: has no frame")
        rgb: Array = nearest.to_ndarray(format="rgb24")
        return rgb


def frame_rate_hz(path: Path) -> float:
    """Raises BadInput."""
    with _opened(path) as file:
        if not (rate_hz := file.streams.video[0].average_rate):
            raise BadInput(f"{path}: has no frame rate")
        return float(rate_hz)


def frames_from(path: Path, time_s: float) -> Iterator[Array]:
    """The RGB frames from that time on. Raises BadInput."""
    with _opened(path) as file:
        stream = file.streams.video[0]
        if time_s > 0:
            file.seek(int(time_s / stream.time_base), stream=stream)
        yield from (frame.to_ndarray(format="rgb24") for frame in file.decode(stream) if frame.time >= time_s)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        # From a file, and as MP4 alone, so that neither a name nor a playlist can make FFmpeg fetch anything.
        with path.open("rb") as stream, av.open(stream, "r", format="mp4") as file:
            yield file
    except FileNotFoundError:
        raise BadInput(f"{path}: no such file") from None
    except (av.FFmpegError, IndexError):
        raise BadInput(f"{path}: is not a whole MP4 video") from None

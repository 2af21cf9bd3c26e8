"""The latest frames of one stream of images, and whether each may be trusted."""

import itertools
import statistics
import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from play_core.geometry.poses import Array
from play_rigs.hardware.camera_settings import CameraSettings

_KEPT_FRAMES = 6
_KEPT_TIMES = 60
MAX_AHEAD_S = 0.02
"""Clocks that chrony or a camera's driver keeps in step differ by less than this."""
_FAULTS_IN_A_ROW = 15
UNIX_TIME_WITHIN_S = 365 * 86400
"""Stamps that are further behind than this count from some other start."""
_SAMPLE_STEP = 1009
_OWN_CLOCK = "or set `stamps: arrival`"
_FROZEN = (
    "is frozen: it sends the same pixels again; restart its driver, or plug it in again "
    "(for a camera without noise, set `frozen_frames: 0`)"
)


@dataclass(frozen=True, eq=False)
class Frame:
    """An image that has not been decoded.

    Attributes:
        stamp_s: When it was taken, in this machine's Unix time.
        arrival_s: When it came, in monotonic time.
        fault: Why it must not be used, with the fix.
    """

    stamp_s: float
    arrival_s: float
    content: Any
    fault: str | None


class Feed:
    """One thread adds frames, at little cost, and any may read. `arrivals` is notified of each."""

    def __init__(
        self, label: str, settings: CameraSettings, arrivals: threading.Condition, is_depth: bool = False
    ) -> None:
        self.label, self._is_depth = label, is_depth
        self._settings, self._arrivals = settings, arrivals
        self._frames: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._stamps_s: deque[float] = deque(maxlen=_KEPT_TIMES)
        self._arrivals_s: deque[float] = deque(maxlen=_KEPT_TIMES)
        self._offsets_s: deque[float] = deque(maxlen=_KEPT_TIMES)
        self._data: Array | None = None
        self._repeats = self._faults = 0

    def add(self, stamp_s: float, data: Array, content: Any) -> None:
        """`data` is the bytes of the pixels, and `content` whatever is needed to decode them."""
        now_s, arrival_s = time.time(), time.monotonic()
        settings = self._settings
        same = self._data is not None and bool(settings.frozen_frames) and _equal(data, self._data)
        # A depth camera that is too near to everything sends blank frames, and is not frozen.
        same = same and not (self._is_depth and np.array_equal(data[4:], data[:-4]))
        with self._arrivals:
            self._offsets_s.append(stamp_s - now_s)
            if settings.stamps == "arrival":
                # The earliest that it can have been taken.
                stamp_s, fault = now_s - settings.max_latency_s, None
            else:
                fault = self._stamp_fault(stamp_s)
            self._repeats = self._repeats + 1 if same else 0
            self._faults = self._faults + 1 if fault else 0
            fault = fault or (_FROZEN if same else self._lateness())
            # Only the frame after the first shows whether the camera was frozen all along.
            if self._data is not None or not settings.frozen_frames:
                self._frames.append(Frame(stamp_s, arrival_s, content, fault and f"{self.label} {fault}"))
            self._data = data
            self._stamps_s.append(stamp_s)
            self._arrivals_s.append(arrival_s)
            self._arrivals.notify_all()

    def frames(self) -> list[Frame]:
        """The latest few, oldest first."""
        with self._arrivals:
            return list(self._frames)

    def stamps_s(self) -> list[float]:
        with self._arrivals:
            return list(self._stamps_s)

    @property
    def latest(self) -> Frame | None:
        return frames[-1] if (frames := self.frames()) else None

    @property
    def is_broken(self) -> bool:
        """Whether a fault has lasted. Lateness does not count, as a busy machine causes it for a while."""
        return self._faults >= _FAULTS_IN_A_ROW or self._repeats >= max(self._settings.frozen_frames, 1)

    @property
    def age_s(self) -> float | None:
        """Since the latest arrival."""
        with self._arrivals:
            return time.monotonic() - self._arrivals_s[-1] if self._arrivals_s else None

    @property
    def rate_hz(self) -> float:
        """Of the latest arrivals. It falls toward zero once they stop."""
        with self._arrivals:
            arrivals_s = list(self._arrivals_s)
        if len(arrivals_s) < 2:
            return 0.0
        period_s = (arrivals_s[-1] - arrivals_s[0]) / (len(arrivals_s) - 1)
        return (len(arrivals_s) - 1) / (max(arrivals_s[-1], time.monotonic() - period_s) - arrivals_s[0])

    @property
    def period_s(self) -> float:
        """Between stamps, as is usual for this camera. Infinite before two have come."""
        steps_s = [after - before for before, after in itertools.pairwise(self.stamps_s())]
        return statistics.median(steps_s) if steps_s else float("inf")

    @property
    def clock_offset_s(self) -> float | None:
        """Stamp less time of arrival, for the quickest of the latest frames. Latency makes it negative."""
        with self._arrivals:
            return max(self._offsets_s, default=None)

    def _stamp_fault(self, stamp_s: float) -> str | None:
        if stamp_s == 0:
            return f"has stamps of zero; have its driver stamp each image, {_OWN_CLOCK}"
        if stamp_s in self._stamps_s:
            return "is frozen: it repeats a stamp; restart its driver, or plug it in again"
        if self._offsets_s[-1] < -UNIX_TIME_WITHIN_S:
            return f"has stamps that are not Unix time; turn off its driver's use_sim_time, {_OWN_CLOCK}"
        # The quickest frame shows it best. A slow one from the same clock may look punctual.
        if (ahead_s := max(self._offsets_s)) > MAX_AHEAD_S:
            return f"has stamps {ahead_s:.2f} s ahead of this machine; {self._clock_fix()}"
        return None

    def _lateness(self) -> str | None:
        late_s = -self._offsets_s[-1]
        if late_s <= self._settings.max_latency_s or self._settings.stamps == "arrival":
            return None
        return (
            f"has stamps {late_s:.2f} s old on arrival; if frames are that slow, lower their size or rate, "
            f"or raise max_latency_s; if not, {self._clock_fix()}"
        )

    def _clock_fix(self) -> str:
        if self._settings.driver == "realsense":
            return "plug it in again"
        return f"synchronise the two machines' clocks with chrony, {_OWN_CLOCK}"


def _equal(data: Array, before: Array) -> bool:
    """For a live camera, a sample settles it."""
    return np.array_equal(data[::_SAMPLE_STEP], before[::_SAMPLE_STEP]) and np.array_equal(data, before)

"""Watches a real arm at all times, and halts it for a stop, a guiding hand or repeated reflexes."""

import threading
import time
from collections import deque
from contextlib import suppress

import numpy as np

from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_rigs.hardware.latch import Latch
from play_rigs.hardware.link import ArmLink, Mode, Reading
from play_rigs.hardware.settings import Supervision

_PERIOD_S = 0.01
_HISTORY_S = 20.0
# Further than this from every reading, the arm's pose is unknown.
_GAP_S = 0.25


class Watch:
    """A thread that looks at the arm and the latch a hundred times a second, until `close`."""

    def __init__(self, link: ArmLink, latch: Latch, settings: Supervision) -> None:
        self._link, self._latch, self._settings = link, latch, settings
        self._lock = threading.Lock()
        self._history = deque([link.read()], maxlen=round(_HISTORY_S / _PERIOD_S))
        self._last = self._history[0]
        self._rest_rad: Array | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watch", daemon=True)
        self._thread.start()

    def look(self) -> Reading:
        """The latest reading, by which time all that it calls for has been done."""
        with self._lock:
            reading = self._link.read()
            if reading.stamp_s >= self._history[-1].stamp_s + _PERIOD_S / 2:
                self._history.append(reading)
            last, self._last = self._last, reading
            if reading.mode is Mode.REFLEX and last.mode is not Mode.REFLEX:
                self._latch.note_reflex(self._settings.reflexes, self._settings.reflex_window_s)
            # Guiding under `teach` must also end the enable of a session that is not running.
            if not self._latch.is_enabled_for_anyone():
                self._rest_rad = None
            elif reading.mode is Mode.GUIDED:
                self._latch.halt("it was hand-guided, or its stop button was pressed,")
            elif reading.is_overruled and not last.is_overruled:
                self._latch.halt("another program cancelled its motion")
            elif self._has_drifted(reading):
                self._latch.halt("it was moved by hand, or by another program,")
            if reading.mode is Mode.MOVING and not reading.ending and self._latch.reason():
                self._link.brake()
            return reading

    def expect_motion(self) -> None:
        """Call this once a path has started, which may be over before the next look."""
        with self._lock:
            self._rest_rad = None

    def positions_at(self, stamp_s: float) -> Array:
        """The joints at a recent time. Raises PlayError if no reading is close to it."""
        self.look()
        with self._lock:
            history = list(self._history)
        stamps_s = np.array([reading.stamp_s for reading in history])
        if np.abs(stamps_s - stamp_s).min() > _GAP_S:
            raise PlayError(
                f"the arm's pose {time.time() - stamp_s:.2f} s ago, when a picture was taken, is unknown; "
                "run `doctor` to check the clocks"
            )
        near = slice(max((after := int(np.searchsorted(stamps_s, stamp_s))) - 1, 0), after + 1)
        rows_rad = np.array([reading.positions_rad for reading in history[near]])
        return np.array([np.interp(stamp_s, stamps_s[near], joint_rad) for joint_rad in rows_rad.T])

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _has_drifted(self, reading: Reading) -> bool:
        """Not every arm says when it is guided."""
        if reading.mode is not Mode.RESTING or self._rest_rad is None:
            self._rest_rad = reading.positions_rad if reading.mode is Mode.RESTING else None
            return False
        return bool(np.abs(reading.positions_rad - self._rest_rad).max() > self._settings.guided_rad)

    def _run(self) -> None:
        while not self._closing.wait(_PERIOD_S):
            try:
                self.look()
            except Exception:
                # Whoever next calls the arm hears why. Until then, it must not move unwatched.
                with suppress(PlayError):
                    self._link.brake()

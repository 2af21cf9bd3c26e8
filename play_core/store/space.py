"""Forecasts how long the disk will last."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from play_core.store.database import Row
from play_core.store.session import Session

_RECENT = 10
# An attempt with retries is this many times as long as a usual one.
_LONGEST = 4


@dataclass(frozen=True)
class Forecast:
    """`spare_bytes` is what is free beyond the reserve. The others are None until a bag has been written."""

    spare_bytes: float
    attempt_bytes: float | None
    attempt_s: float | None

    @property
    def is_full(self) -> bool:
        return self.spare_bytes < _LONGEST * (self.attempt_bytes or 0.0)

    def lasts(self, attempts: float, hours: float) -> bool:
        """Whether there is room until one of those has passed."""
        if not (self.attempt_bytes and self.attempt_s):
            return True
        return self.spare_bytes >= self.attempt_bytes * min(attempts, hours * 3600 / self.attempt_s)

    def __str__(self) -> str:
        room = f"{max(self.spare_bytes, 0) / 1e9:.1f} GB is free beyond recording.keep_free_gb"
        if not (self.attempt_bytes and self.attempt_s):
            return room
        attempts = max(self.spare_bytes, 0) // self.attempt_bytes
        return (
            f"{room}: at {self.attempt_bytes / 1e6:.1f} MB each, that is {attempts:,.0f} attempts, "
            f"or {attempts * self.attempt_s / 3600:.1f} hours"
        )


def forecast(session: Session, rows: Sequence[Row], keep_free_gb: float) -> Forecast:
    spare_bytes = shutil.disk_usage(session.folder).free - keep_free_gb * 1e9
    recent = [row for row in rows[-_RECENT:] if row.attempt.wall_seconds]
    sizes = [size for row in recent if (size := _size(session, row))]
    if not sizes:
        return Forecast(spare_bytes, None, None)
    return Forecast(spare_bytes, mean(sizes), mean(row.attempt.wall_seconds for row in recent))


def _size(session: Session, row: Row) -> int:
    """0 for a bag that has been moved away."""
    try:
        return sum(file.stat().st_size for file in (session.folder / row.bag).iterdir())
    except OSError:
        return 0

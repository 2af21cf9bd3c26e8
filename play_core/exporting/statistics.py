"""The statistics by which learners normalise a feature, gathered in constant memory."""

from typing import Any

import numpy as np

from play_core.geometry.poses import Array

_QUANTILES = (1, 10, 50, 90, 99)
_MOST_SAMPLES = 4096


class Statistics:
    """Of each column of all the rows that it is given. The quantiles are of a uniform sample."""

    def __init__(self) -> None:
        self._rng = np.random.default_rng(0)
        self._rows = self._frames = 0

    def add(self, rows: Array, frames: int) -> None:
        """`frames` is how many the rows come from, which for pixels is fewer."""
        rows = rows.reshape(len(rows), -1).astype(float)
        if not self._rows:
            self._origin, self._low, self._high = rows[0], rows[0], rows[0]
            self._sums, self._sample = np.zeros((2, rows.shape[1])), np.empty((0, 1 + rows.shape[1]))
        self._rows, self._frames = self._rows + len(rows), self._frames + frames
        self._low, self._high = np.minimum(self._low, rows.min(0)), np.maximum(self._high, rows.max(0))
        self._sums += [((rows - self._origin) ** power).sum(0) for power in (1, 2)]
        # Those that draw the lowest lots stay.
        pool = np.vstack([self._sample, np.column_stack([self._rng.random(len(rows)), rows])])
        self._sample = pool[np.argsort(pool[:, 0])[:_MOST_SAMPLES]]

    def summary(self, shape: tuple[int, ...] = (-1,)) -> dict[str, Any]:
        mean, mean_square = self._sums / self._rows
        found = {
            "min": self._low,
            "max": self._high,
            "mean": self._origin + mean,
            "std": np.sqrt(np.maximum(mean_square - mean**2, 0)),
        }
        quantiles = np.percentile(self._sample[:, 1:], _QUANTILES, axis=0)
        found |= {f"q{percent:02}": values for percent, values in zip(_QUANTILES, quantiles, strict=True)}
        return {name: values.reshape(shape).tolist() for name, values in found.items()} | {
            "count": [self._frames]
        }

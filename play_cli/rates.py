"""Rates and gains with their 95% intervals, as commands and benchmarks print them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from play_core.geometry.poses import Array


def rate_figures(key: str, outcomes: Sequence[bool]) -> dict[str, Any]:
    """`key` and Wilson's `key_interval`, for one outcome or more."""
    successes = int(sum(outcomes))
    interval = stats.binomtest(successes, len(outcomes)).proportion_ci(method="wilson")
    return {key: successes / len(outcomes), f"{key}_interval": np.round(interval, 4).tolist()}


def gain_figures(key: str, gains: Array) -> dict[str, Any]:
    """`key` and `key_interval`, for the differences of paired trials."""
    interval = stats.t.interval(0.95, len(gains) - 1, gains.mean(), stats.sem(gains) or 1e-9)
    return {key: float(gains.mean()), f"{key}_interval": np.round(interval, 4).tolist()}

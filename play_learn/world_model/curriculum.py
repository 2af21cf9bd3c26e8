"""Shifts training from all clips alike towards those that are least like any success."""

import warnings

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.stats import rankdata

from play_core.geometry.poses import Array
from play_learn.world_model.reels import Reel
from play_learn.world_model.table import Table

_GRID = (8, 6)
_CLUSTERS, _CLUSTERED, _AT_ONCE = 32, 4000, 2000
_LAST_SHARE, _SHARPNESS = 0.7, 3.0


def embeddings_of(reel: Reel, horizon: int) -> Array:
    """Of the clip from each frame: how its coarse pictures and its actions change, and its first action."""
    coarse = np.array(
        [[cv2.resize(one, _GRID, interpolation=cv2.INTER_AREA) for one in own] for own in reel.frames]
    )
    looks, actions = coarse.reshape(len(coarse), -1) / 255, reel.actions
    ends = np.minimum(np.arange(len(looks)) + horizon, len(looks) - 1)
    return np.hstack(
        [(looks[ends] - looks) / np.sqrt(len(reel.cameras)), actions / 2, actions[ends] - actions]
    )


def remoteness_of(embeddings: Table, is_success: Array, seed: int) -> Array:
    """For each clip, the rank from 0 to 1 of its distance to the nearest cluster of the successes' clips."""
    rng, successes = np.random.default_rng(seed), np.flatnonzero(is_success)
    if not len(successes):
        return np.ones(len(embeddings), np.float32)
    sample = embeddings[rng.permutation(successes)[:_CLUSTERED]]
    with warnings.catch_warnings(action="ignore"):
        centres = kmeans2(sample, sample[:_CLUSTERS], minit="matrix")[0]
    parts = np.array_split(np.arange(len(embeddings)), len(embeddings) // _AT_ONCE + 1)
    distances = np.concatenate([vq(embeddings[part], centres)[1] for part in parts])
    return np.asarray(rankdata(distances) / len(distances), np.float32)


class Curriculum:
    """Draws some rows by their `remoteness`, or without that alike."""

    def __init__(self, rows: Array, remoteness: Array | None) -> None:
        self._rows = rows
        self._summed = None if remoteness is None else np.cumsum(remoteness**_SHARPNESS, dtype=float)

    def draw(self, count: int, rng: np.random.Generator, share: float) -> Array:
        """When that share of the training is done."""
        drawn = rng.integers(len(self._rows), size=count)
        if self._summed is not None:
            remote = np.searchsorted(self._summed, rng.random(count) * self._summed[-1])
            drawn = np.where(rng.random(count) < _LAST_SHARE * share, remote, drawn)
        return np.asarray(self._rows[drawn])

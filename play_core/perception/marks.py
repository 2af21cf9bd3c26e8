"""Finds what is too flat for depth to show: a scribble or a stain, by its colour on a surface."""

import numpy as np
from scipy.spatial import cKDTree

from play_core.geometry.points import cluster_labels
from play_core.perception.cloud import LAB_WEIGHTS, Cloud, voxelise

# In weighted Lab. Shadows and wood grain stay below it.
_CONTRAST = 20.0
# The strokes of one scribble lie this close.
_BRIDGE_M = 0.02
_LEAST_POINTS = 20
# A larger share of another colour is a pattern, and no mark.
_MOST_SHARE = 0.3


def find_marks(surface: Cloud, standing: Cloud) -> list[Cloud]:
    """The marks among a surface's points. The feet of what is `standing` on it are none."""
    if not len(surface):
        return []
    contrast = np.linalg.norm((surface.lab - np.median(surface.lab, axis=0)) * LAB_WEIGHTS, axis=1)
    if not 0 < np.mean(contrast > _CONTRAST) < _MOST_SHARE:
        return []
    odd = voxelise(surface[contrast > _CONTRAST])
    if len(standing):
        odd = odd[cKDTree(standing.points_m).query(odd.points_m)[0] > _BRIDGE_M / 2]
    if len(odd) < _LEAST_POINTS:
        return []
    labels = cluster_labels(odd.points_m, _BRIDGE_M)
    return [odd[labels == label] for label in np.flatnonzero(np.bincount(labels) >= _LEAST_POINTS)]

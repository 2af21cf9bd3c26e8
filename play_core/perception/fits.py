"""Centres a load in a tight fit, such as a pod in its holder or a nut on its peg.

The demo's hand was off by as much as the fit allows, and its cameras by their calibration. The two shapes say
where the middle is, whatever those errors were.
"""

import cv2
import numpy as np

from play_core.geometry.poses import Array

_PIXEL_M = 0.0005
_MOST_PX = 10
_MARGIN_M = 0.02
# Wide enough to join a cloud's points into a solid.
_POINT_PX = 13
# A wall's cost grows e-fold with each such step towards the load and into it, as far as that.
_STEP_PX, _DEEPEST_PX = 4.0, 24.0
# A floor is no wall: only what is this far above the load's lowest point is beside it.
_FLOOR_M = 0.006
_LEAST_RISE = 1.1


def centring_m(load_m: Array, place_m: Array) -> Array:
    """The level shift (3,) that gives a landed load most room; none unless it is hemmed in on all sides."""
    low_m = load_m[:, :2].min(axis=0) - _MARGIN_M
    size = np.ceil((load_m[:, :2].max(axis=0) + _MARGIN_M - low_m) / _PIXEL_M).astype(int)
    walls_m = place_m[place_m[:, 2] > load_m[:, 2].min() + _FLOOR_M]
    load, walls = (_from_above((points_m[:, :2] - low_m) / _PIXEL_M, size) for points_m in (load_m, walls_m))
    inside_px, outside_px = (cv2.distanceTransform(mask, cv2.DIST_L2, 5) for mask in (load, 1 - load))
    costs = np.exp(np.minimum(inside_px - outside_px, _DEEPEST_PX) / _STEP_PX)
    costs = costs[_MOST_PX:-_MOST_PX, _MOST_PX:-_MOST_PX]
    overlaps = cv2.matchTemplate(walls.astype(np.float32), costs, cv2.TM_CCORR)
    edge = np.concatenate([overlaps[[0, -1]].ravel(), overlaps[:, [0, -1]].ravel()])
    if not edge.min() > _LEAST_RISE * overlaps.min() + 1:
        return np.zeros(3)
    best_px = np.array(np.unravel_index(overlaps.argmin(), overlaps.shape)) - _MOST_PX
    return np.append(best_px * _PIXEL_M, 0.0)


def _from_above(points_px: Array, size: Array) -> Array:
    cells = np.rint(points_px).astype(int)
    image = np.zeros(size, np.uint8)
    image[tuple(cells[((cells >= 0) & (cells < size)).all(axis=1)].T)] = 1
    return cv2.dilate(image, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_POINT_PX, _POINT_PX)))

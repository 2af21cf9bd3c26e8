"""Waits until the cameras see nothing move, so that no hand and no rolling object is in a demo's views."""

import time
from collections.abc import Callable

import cv2
import numpy as np

from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_core.sensing import Cameras, Observation, View

_STILL_S = 0.7
_PATIENCE_S = 20.0
_CELLS = (80, 60)
# Of 255. Averaging over a cell leaves a sensor's noise at a tenth of this.
_CHANGE = 15.0
# About a fingertip, at a metre from the camera.
_MOST_CHANGED_CELLS = 4


class SceneMoves(PlayError):
    """A camera kept seeing motion for as long as it was waited for."""


def still_observation(
    cameras: Cameras, reach_m: float, on_tick: Callable[[], object], patience_s: float = _PATIENCE_S
) -> Observation:
    """Views after a spell in which none changed. What depth puts beyond `reach_m` of the base may move.

    Raises SceneMoves, or whatever `on_tick` does, which runs before each look.
    """
    deadline_s = time.monotonic() + patience_s
    since, moving = cameras.observe(), ""
    while True:
        on_tick()
        latest = cameras.observe()
        changed = [name for name, view in latest.views.items() if _differ(since.views[name], view, reach_m)]
        if changed:
            since, moving = latest, changed[0]
        elif latest.stamp_s - since.stamp_s >= _STILL_S:
            return latest
        if time.monotonic() > deadline_s:
            if moving:
                raise SceneMoves(f"the camera {moving} still sees something move")
            raise PlayError("the cameras' stamps do not advance; run `doctor`")


def _differ(before: View, after: View, reach_m: float) -> bool:
    then, now = (
        cv2.resize(view.rgb, _CELLS, interpolation=cv2.INTER_AREA).astype(float) for view in (before, after)
    )
    # Exposure, white balance and mains flicker change the whole picture alike.
    now *= np.median((then + 1) / (now + 1), axis=(0, 1))
    changed = np.abs(now - then).max(axis=2) > _CHANGE
    changed &= ~(_is_far(before, reach_m) & _is_far(after, reach_m))
    return int(changed.sum()) > _MOST_CHANGED_CELLS


def _is_far(view: View, reach_m: float) -> Array:
    """The cells in which depth shows something, and nothing within reach."""
    ranges_m = np.linalg.norm(view.points_m(stride=4), axis=2)
    near, far = (
        cv2.resize(mask.astype(np.float32), _CELLS, interpolation=cv2.INTER_AREA)
        for mask in (ranges_m <= reach_m, ranges_m > reach_m)
    )
    return np.asarray((near == 0) & (far > 0))

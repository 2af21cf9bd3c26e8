"""Draws a hand's path over what the cameras see."""

from itertools import pairwise

import cv2
import numpy as np

from play_core.geometry.poses import Array, position_of
from play_core.sensing import Observation, View

_PATH = (255, 210, 0)
_WAYPOINT = (255, 40, 120)
_OUTLINE = (0, 0, 0)
_TEXT = (255, 255, 255)
_HEIGHT = 480
# OpenCV's drawing overflows far outside the image.
_FARTHEST_PX = 10_000


def draw_path(observation: Observation, base_from_tcp: Array, waypoints: Array) -> Array:
    """Every view side by side, as RGB, with the path as a line and the waypoints' poses numbered from 1."""
    return np.hstack(
        [_drawn(name, view, base_from_tcp, waypoints) for name, view in observation.views.items()]
    )


def _drawn(name: str, view: View, base_from_tcp: Array, waypoints: Array) -> Array:
    camera = view.camera.resized(round(view.camera.width * _HEIGHT / view.camera.height), _HEIGHT)
    image = cv2.resize(view.rgb, (camera.width, camera.height), interpolation=cv2.INTER_AREA)

    def pixels(poses: Array) -> list[tuple[int, int] | None]:
        return [
            (round(x), round(y)) if max(abs(x), abs(y)) < _FARTHEST_PX else None
            for x, y in camera.project(position_of(poses))[0].tolist()
        ]

    path = pixels(base_from_tcp)
    for start, end in pairwise(path):
        if start and end:
            cv2.line(image, start, end, _PATH, 2, cv2.LINE_AA)
    for number, pixel in enumerate(pixels(waypoints), 1):
        if pixel:
            cv2.circle(image, pixel, 7, _WAYPOINT, 2, cv2.LINE_AA)
            _label(image, str(number), (pixel[0] + 10, pixel[1] - 8))
    _label(image, name, (8, 22))
    return image


def _label(image: Array, text: str, corner: tuple[int, int]) -> None:
    for colour, (dx, dy) in ((_OUTLINE, (1, 1)), (_TEXT, (0, 0))):
        at = corner[0] + dx, corner[1] + dy
        cv2.putText(image, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 2, cv2.LINE_AA)

"""Draws a hand's path over what the cameras see."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, position_of
from play_core.sensing import Observation, View

_PATH = (255, 210, 0)
_WAYPOINT = (255, 40, 120)
_OUTLINE = (0, 0, 0)
_TEXT = (255, 255, 255)
_TINT = 0.3
_HEIGHT = 480
# OpenCV's drawing overflows far outside the image.
_FARTHEST_PX = 10_000

Drawn = tuple[Observation, Array, Array]
"""Views, a path of the hand, and its waypoints."""


def draw_path(observation: Observation, base_from_tcp: Array, waypoints: Array, title: str = "") -> Array:
    """Every view side by side, as RGB, with the path as a line and the waypoints' poses numbered from 1."""
    return np.hstack(
        [_drawn(title + name, view, base_from_tcp, waypoints) for name, view in observation.views.items()]
    )


def draw_matches(demo: Drawn, scene: Drawn, colours: Sequence[tuple[int, int, int]]) -> Array:
    """The demo above the scene, with a line in each colour between that waypoint's pixels in a camera."""
    parts = [(Observation(dict(sorted(one[0].views.items()))), one[1], one[2]) for one in (demo, scene)]
    above, below = (draw_path(*part, title) for part, title in zip(parts, ("demo, ", "scene, "), strict=True))
    width = max(above.shape[1], below.shape[1])
    picture = np.vstack([np.pad(one, ((0, 0), (0, width - one.shape[1]), (0, 0))) for one in (above, below)])
    starts, ends = (_pixels(views, waypoints) for views, _, waypoints in parts)
    for name in starts.keys() & ends.keys():
        for start, end, colour in zip(starts[name], ends[name] + (0, _HEIGHT), colours, strict=False):
            if np.isfinite([start, end]).all():
                cv2.line(
                    picture,
                    start.round().astype(int).tolist(),
                    end.round().astype(int).tolist(),
                    colour,
                    2,
                    cv2.LINE_AA,
                )
    return picture


def _pixels(observation: Observation, poses: Array) -> dict[str, Array]:
    """Where each view shows the poses in `draw_path`'s picture; NaN where it does not."""
    found, left_px = {}, 0
    for name, view in observation.views.items():
        camera = fitted(view.camera)
        pixels = camera.project(position_of(poses))[0]
        found[name] = np.where(camera.contains(pixels)[:, None], pixels + np.array([left_px, 0]), np.nan)
        left_px += camera.width
    return found


def fitted(camera: Camera) -> Camera:
    """The camera at the size at which `draw_path` shows its view."""
    return camera.resized(round(camera.width * _HEIGHT / camera.height), _HEIGHT)


def tinted(observation: Observation, points_m: Array, colour: tuple[int, int, int]) -> Observation:
    """The views with the outline of some points drawn in, and its inside tinted."""
    views = {}
    for name, view in observation.views.items():
        mask = np.zeros(view.rgb.shape[:2], np.uint8)
        mask[view.camera.look_up(points_m)[1]] = 1
        filled = cv2.morphologyEx(
            mask, cv2.MORPH_CLOSE, np.ones((view.camera.height // 60 | 1,) * 2, np.uint8)
        )
        rgb = np.where(filled[..., None], (view.rgb * (1 - _TINT) + np.multiply(colour, _TINT)), view.rgb)
        rgb = np.ascontiguousarray(rgb, np.uint8)
        cv2.drawContours(
            rgb, cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, colour
        )
        views[name] = replace(view, rgb=rgb)
    return replace(observation, views=views)


def marked(observation: Observation, camera: str, pixel: Array, text: str) -> Observation:
    """The views with a cross and a label at one pixel of one of them."""
    view, (x, y) = observation.views[camera], np.rint(pixel).astype(int).tolist()
    cv2.drawMarker(rgb := view.rgb.copy(), (x, y), _TEXT, cv2.MARKER_TILTED_CROSS, 14, 2)
    _label(rgb, text, (x + 10, y + 18))
    return replace(observation, views={**observation.views, camera: replace(view, rgb=rgb)})


def _drawn(name: str, view: View, base_from_tcp: Array, waypoints: Array) -> Array:
    camera = fitted(view.camera)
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

"""`keyframes.yaml`: moments of a demo that matter, and the pixel of its first view that each relates to."""

from pathlib import Path
from typing import Literal

import numpy as np
import yaml
from pydantic import NonNegativeFloat

from play_core.errors import BadInput
from play_core.files import Section, load_yaml, write_atomically
from play_core.geometry.poses import Array
from play_core.sensing import Observation

KEYFRAMES_FILE = "keyframes.yaml"


class Keyframe(Section):
    """`time` counts from the trajectory's first row. `pixel` is x and y in the undistorted picture."""

    time: NonNegativeFloat
    camera: str
    pixel: tuple[float, float]
    thing: str = ""


class _File(Section):
    version: Literal[1] = 1
    labelled_by: str = ""
    keyframes: tuple[Keyframe, ...]


def read_keyframes(folder: Path, duration_s: float) -> tuple[Keyframe, ...]:
    """Empty if the demo has no such file. Raises BadInput."""
    if not (path := folder / KEYFRAMES_FILE).exists():
        return ()
    keyframes = load_yaml(_File, path).keyframes
    for number, keyframe in enumerate(keyframes):
        if keyframe.time > duration_s + 0.01:
            raise BadInput(f"{path}: keyframes.{number}.time: is after the demo's end, at {duration_s:.2f} s")
    return keyframes


def check_pixels(folder: Path, keyframes: tuple[Keyframe, ...], first: Observation) -> None:
    for number, keyframe in enumerate(keyframes):
        field = f"{folder / KEYFRAMES_FILE}: keyframes.{number}"
        if (view := first.views.get(keyframe.camera)) is None:
            raise BadInput(f"{field}.camera: choose from {', '.join(first.views)}")
        if not view.camera.contains(np.array(keyframe.pixel)):
            raise BadInput(
                f"{field}.pixel: is outside the picture, which is {view.camera.width}×{view.camera.height}"
            )


def anchor_m(keyframe: Keyframe, first: Observation) -> Array | None:
    """The point that its pixel shows, if depth does."""
    view = first.views[keyframe.camera]
    if view.depth_m is None:
        return None
    column, row = map(round, keyframe.pixel)
    around_m = view.depth_m[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
    if not len(known_m := np.sort(around_m[np.isfinite(around_m)])):
        return None
    return view.camera.back_project(np.array(keyframe.pixel), np.array(known_m[len(known_m) // 2]))


def write_keyframes(folder: Path, keyframes: tuple[Keyframe, ...], labelled_by: str) -> None:
    content = _File(labelled_by=labelled_by, keyframes=keyframes).model_dump(mode="json")
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True)
    write_atomically(folder / KEYFRAMES_FILE, text)

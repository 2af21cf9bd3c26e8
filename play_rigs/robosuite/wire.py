"""What the two processes agree on: the control rate, and how pictures travel in JSON."""

import base64
from typing import Any

import numpy as np

from play_core.geometry.poses import Array

CONTROL_HZ = 250


def pack(array: Array) -> dict[str, Any]:
    return {"type": array.dtype.str, "shape": array.shape, "data": base64.b64encode(array.tobytes()).decode()}


def unpack(packed: dict[str, Any]) -> Array:
    return np.frombuffer(bytearray(base64.b64decode(packed["data"])), packed["type"]).reshape(packed["shape"])

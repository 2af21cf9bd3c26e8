"""What a camera's process sends: each message is two lengths, a JSON header, and bytes."""

import json
import socket
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

GRID_STEP = 8
"""A lens's distortion is sent as the raw pixel of every so many undistorted ones."""

_LENGTHS = struct.Struct("<II")


def send(link: socket.socket, header: dict[str, Any], data: bytes | memoryview = b"") -> None:
    text = json.dumps(header).encode()
    link.sendall(_LENGTHS.pack(len(text), len(data)) + text)
    link.sendall(data)


def receive(link: socket.socket) -> tuple[dict[str, Any], NDArray[np.uint8]]:
    """Raises EOFError once either side has closed."""
    text_size, data_size = _LENGTHS.unpack(_read(link, _LENGTHS.size).tobytes())
    return json.loads(_read(link, text_size).tobytes()), _read(link, data_size)


def _read(link: socket.socket, size: int) -> NDArray[np.uint8]:
    data, filled = np.empty(size, np.uint8), 0
    while filled < size:
        # In one call, during which other threads run.
        if not (count := link.recv_into(data[filled:].data, 0, socket.MSG_WAITALL)):
            raise EOFError
        filled += count
    return data

"""openpi's protocol: over a WebSocket, the server's metadata, and then an answer to each observation.

All are MessagePack. An answer in text is the server's error.
"""

from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_core.vla.settings import VlaSettings
from play_core.vlm.settings import key_in

_MOST_BYTES = 16_000_000


class NoActions(PlayError):
    """The server cannot be reached, is late, or has answered with something else."""


def key_of(settings: VlaSettings) -> str:
    """Raises BadInput."""
    return key_in(settings.key_variable, "vla", True) if settings.key_variable else ""


class Client:
    """It connects when it is first asked, and again after any fault."""

    def __init__(self, settings: VlaSettings) -> None:
        self._settings, self._key = settings, key_of(settings)
        self._connection: ClientConnection | None = None

    def actions(self, observation: Mapping[str, Any], least_size: int) -> Array:
        """A row of at least that many finite numbers for each step. Raises NoActions."""
        try:
            return _actions_in(self._exchange(msgpack.packb(observation, default=_packed)), least_size)
        except TimeoutError:
            why = f"has not answered in {self._settings.deadline_s:g} s"
        except (OSError, WebSocketException) as error:
            why = f"cannot be reached: {error}"
        except (ValueError, TypeError, LookupError) as error:
            why = f"gave no actions: {error}"
        self.close()
        why = " ".join((why.replace(self._key, "the key") if self._key else why).split())
        raise NoActions(f"{self._settings.url} {why:.200}")

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.close()

    def _exchange(self, request: bytes) -> bytes | str:
        url, deadline_s = str(self._settings.url), self._settings.deadline_s
        if not self._connection:
            # The server does not answer pings while it thinks.
            self._connection = connect(
                url, additional_headers={"Authorization": f"Api-Key {self._key}"} if self._key else None,
                compression=None, proxy=None, max_size=_MOST_BYTES,
                open_timeout=deadline_s, close_timeout=1, ping_interval=None,
            )  # fmt: skip
            self._connection.recv(deadline_s)
        self._connection.send(request)
        return self._connection.recv(deadline_s)


def _packed(array: Array) -> dict[bytes, Any]:
    return {b"__ndarray__": True, b"data": array.tobytes(), b"dtype": array.dtype.str, b"shape": array.shape}


def _actions_in(answer: bytes | str, least_size: int) -> Array:
    if isinstance(answer, str):
        raise ValueError(answer.strip().rpartition("\n")[2])
    given = msgpack.unpackb(answer)["actions"]
    if isinstance(given, dict):
        given = np.frombuffer(given[b"data"], np.dtype(given[b"dtype"])).reshape(given[b"shape"])
    actions = np.array(given, float)
    if actions.ndim != 2 or not len(actions) or actions.shape[1] < least_size:
        raise ValueError(f"their shape is {actions.shape}, and each step needs {least_size} numbers")
    if not np.isfinite(actions).all():
        raise ValueError("one is not a finite number")
    return actions

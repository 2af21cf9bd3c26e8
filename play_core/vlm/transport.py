"""What a provider's client does: one request, and no retry."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

from play_core.store.queries import Prompt

_PASSING = (408, 409, 425, 429)


@dataclass(frozen=True)
class Reply:
    """`problem` says why the text is not whole. `tokens` are those read and written, if the server says."""

    text: str
    problem: str = ""
    tokens: tuple[int, int] | None = None


class RequestFailed(Exception):
    """`status` is None if the server sent none. `delay_s` is how long it asks to be left alone."""

    def __init__(self, message: str, status: int | None = None, delay_s: float | None = None) -> None:
        super().__init__(message if status is None else f"HTTP {status}: {message}")
        self.status, self.delay_s = status, delay_s

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in _PASSING or self.status >= 500


class Transport(Protocol):
    def send(self, prompt: Prompt, schema: dict[str, Any], timeout_s: float) -> Reply:
        """Ask for JSON of that schema. Raises RequestFailed."""
        ...


def delay_in(headers: Mapping[str, str]) -> float | None:
    """By `Retry-After`, in seconds or as a date, or by `Retry-After-Ms`."""
    if (delay_ms := number_in(headers.get("retry-after-ms", ""))) is not None:
        return delay_ms / 1000
    text = headers.get("retry-after", "")
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds(), 0.0)
    return number_in(text)


def number_in(text: str) -> float | None:
    with suppress(ValueError):
        if 0 <= (number := float(text)) < math.inf:
            return number
    return None

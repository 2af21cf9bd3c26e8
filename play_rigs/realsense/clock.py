"""Puts a camera's own stamps on this machine's clock."""

from collections import deque

_WINDOW_S = 10.0
"""Crystals drift apart by about half a millisecond in this time."""


class DeviceClock:
    """Goes by the frame that came quickest, so that one that was held up keeps its true age."""

    def __init__(self, least_latency_s: float) -> None:
        self._least_latency_s = least_latency_s
        self._latest_s: dict[str, float] = {}
        self._seen: deque[tuple[float, float]] = deque()

    def stamp_s(self, stream: str, device_s: float, arrival_s: float) -> float:
        if device_s < self._latest_s.get(stream, device_s):
            # The camera's counter has wrapped, or a recording has begun again.
            self._seen.clear()
            self._latest_s.clear()
        self._latest_s[stream] = device_s
        self._seen.append((device_s, arrival_s - device_s))
        while self._seen[0][0] < device_s - _WINDOW_S:
            self._seen.popleft()
        return device_s + min(offset_s for _, offset_s in self._seen) - self._least_latency_s

"""A real rig's cameras, as one source of fresh, synchronised views."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import cv2
import numpy as np

from play_core.errors import BadInput, CameraFault, PlayError
from play_core.geometry.camera import Camera
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array
from play_core.sensing import Observation, View
from play_rigs.hardware.camera_feed import Feed, Frame
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.hardware.camera_source import CameraSource
from play_rigs.hardware.camera_sync import FreshFrames, Shot, closest, paired

_POLL_S = 0.05
_SILENT_S = 1.0


@dataclass(frozen=True)
class CameraHealth:
    """Of a camera's colour stream. `fault` is one line with the fix, and covers its depth too.

    Attributes:
        age_s: Since its latest frame came; None before the first.
        clock_offset_s: Its stamps less this machine's time when they come. Latency makes it negative.
    """

    rate_hz: float
    age_s: float | None
    clock_offset_s: float | None
    fault: str | None


class CameraSet:
    """Implements `play_core.sensing.Cameras`. Every method may be called from any thread.

    Attributes:
        mount_from_camera: Each optical frame in its mount. A camera without one has the identity as its pose.
    """

    def __init__(
        self,
        sources: Mapping[str, CameraSource],
        settings: Mapping[str, CameraSettings],
        arrivals: threading.Condition,
        tcp_at: Callable[[float], Array],
    ) -> None:
        self._sources, self._settings, self._arrivals, self._tcp_at = sources, settings, arrivals, tcp_at
        self.mount_from_camera: dict[str, Array] = {}
        self._max_skew_s = max(camera.max_skew_s for camera in settings.values())
        self._started_s = time.monotonic()
        self._shown: dict[str, Frame] = {}
        self._decodable: set[str] = set()
        self._observed: set[str] = set()
        self._opened_s: dict[str, float] = {}  # Of the cameras that have worked.

    def observe(self) -> Observation:
        """Views taken after this call, stamped as the earliest. Raises PlayError that names the camera.

        A camera that has worked and now fails is opened again, so that a later call may succeed.
        """
        try:
            shots = self._await_shots({name: _feeds(source) for name, source in self._sources.items()})
        except CameraFault:
            for name, opened_s in list(self._opened_s.items()):
                if time.monotonic() - opened_s > self._settings[name].start_timeout_s and self._fault(name):
                    self._opened_s[name] = time.monotonic()
                    self._sources[name].reopen()
            raise
        self._opened_s = dict.fromkeys(shots, -math.inf)
        views = {name: self._view(name, shot) for name, shot in shots.items()}
        self._observed.update(views)
        return Observation(views, min(shot.color.stamp_s for shot in shots.values()))

    def raw(self, name: str) -> tuple[Array, Lens, float]:
        """One camera's colour after this call, with its distortion left in; its lens; and its stamp."""
        source = self._sources[name]
        frame = self._await_shots({name: [source.color]})[name].color
        with self._decoding(name):
            return source.rgb(frame), source.lens(), frame.stamp_s

    def frames(self, width: int, height: int, with_depth: bool = False) -> Observation | None:
        """The latest view of each working camera, at once. None if none has a frame since the last call."""
        latest = {name: frame for name in self._sources if (frame := self._current(name))}
        if all(self._shown.get(name) is frame for name, frame in latest.items()):
            return None
        self._shown, views = latest, {}
        for name, frame in latest.items():
            # A stream that is only watched ends nothing. `observe` and `health` report the fault.
            with suppress(PlayError):
                view = self._view(name, Shot(frame, self._depth_near(name, frame) if with_depth else None))
                small = cv2.resize(view.rgb, (width, height), interpolation=cv2.INTER_AREA)
                depth_m = view.depth_m
                if depth_m is not None:
                    depth_m = cv2.resize(depth_m, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
                views[name] = View(view.camera.resized(width, height), small, depth_m)
        return Observation(views, max(latest[name].stamp_s for name in views)) if views else None

    def health(self) -> dict[str, CameraHealth]:
        """Does not wait. A camera that is still starting has a fault too."""
        return {
            name: CameraHealth(
                source.color.rate_hz, source.color.age_s, source.color.clock_offset_s, self._fault(name)
            )
            for name, source in self._sources.items()
        }

    def _await_shots(self, wanted: Mapping[str, list[Feed]]) -> dict[str, Shot]:
        asked_s, began_s = time.time(), time.monotonic()
        fresh = {name: [FreshFrames(feed, asked_s, began_s) for feed in wanted[name]] for name in wanted}
        deadlines_s = {name: self._deadline_s(name, wanted[name], began_s) for name in wanted}
        while True:
            shots = {name: self._shots(name, fresh[name]) for name in wanted}
            chosen, skew_s = closest(shots)
            if skew_s <= self._max_skew_s:
                return chosen
            now_s = time.monotonic()
            for name, row in shots.items():
                if not row and now_s > deadlines_s[name]:
                    raise CameraFault(f"camera {name}: {self._hindrance(name, fresh[name])}")
            if now_s > max(deadlines_s.values()):
                raise CameraFault(self._skew_fault(chosen, skew_s))
            with self._arrivals:
                self._arrivals.wait(_POLL_S)

    def _deadline_s(self, name: str, feeds: list[Feed], began_s: float) -> float:
        settings = self._settings[name]
        is_starting = self._sources[name].lacking() or not all(feed.latest for feed in feeds)
        deadline_s = began_s + settings.timeout_s + settings.max_latency_s * (settings.stamps == "arrival")
        return max(deadline_s, self._started_s + settings.start_timeout_s) if is_starting else deadline_s

    def _shots(self, name: str, fresh: list[FreshFrames]) -> list[Shot]:
        """Those that could be used so far. Raises PlayError if waiting is of no use."""
        self._sources[name].check()
        for frames in fresh:
            if fault := frames.gather():
                raise CameraFault(f"camera {name}: {fault}")
        if self._sources[name].lacking():
            return []
        color, *depth = fresh
        if not depth:
            return [Shot(frame, None) for frame in color.frames]
        return paired(color, depth[0], self._settings[name].max_skew_s)

    def _hindrance(self, name: str, fresh: list[FreshFrames]) -> str:
        source = self._sources[name]
        for feed in (frames.feed for frames in fresh if not frames.frames):
            return self._feed_fault(name, feed) or f"{feed.label} gave no new frame; {source.silence(feed)}"
        return source.lacking() or (
            "its colour and depth are never stamped alike; have a ROS driver synchronise them "
            "(realsense-ros: enable_sync:=true), or see docs/cameras.md if frames are being lost"
        )

    def _skew_fault(self, chosen: Mapping[str, Shot], skew_s: float) -> str:
        first, *_, last = sorted(chosen, key=lambda name: chosen[name].color.stamp_s)
        return (
            f"cameras {first} and {last}: their frames are {skew_s:.3f} s apart at best; raise their rates, "
            f"or raise max_skew_s from {self._max_skew_s:g}"
        )

    def _feed_fault(self, name: str, feed: Feed) -> str | None:
        source, latest, age_s = self._sources[name], feed.latest, feed.age_s
        if latest is None or age_s is None:
            return f"{feed.label} is silent; {source.silence(feed)}"
        if age_s > self._silent_s(name, feed):
            return f"{feed.label} has been silent for {age_s:.1f} s; {source.silence(feed)}"
        return latest.fault if all(frame.fault for frame in feed.frames()) else None

    def _silent_s(self, name: str, feed: Feed) -> float:
        return min(max(_SILENT_S, 3 * feed.period_s), self._settings[name].timeout_s)

    def _fault(self, name: str) -> str | None:
        source = self._sources[name]
        try:
            source.check()
            faults = [self._feed_fault(name, feed) for feed in _feeds(source)]
            if fault := next(filter(None, [*faults, source.lacking()]), None):
                return f"camera {name}: {fault}"
            # Decoding is costly, so it is not repeated for a camera that has passed.
            if name not in self._decodable:
                color = source.color.frames()[-1]
                with self._decoding(name):
                    source.rgb(color)
                    if source.depth:
                        source.depth_m(source.depth.frames()[-1], color)
                self._decodable.add(name)
        except PlayError as error:
            return str(error)
        return None

    def _current(self, name: str) -> Frame | None:
        source = self._sources[name]
        sound = [frame for frame in source.color.frames() if not frame.fault]
        if not sound or time.monotonic() - sound[-1].arrival_s > self._silent_s(name, source.color):
            return None
        return None if source.lacking() else sound[-1]

    def _depth_near(self, name: str, color: Frame) -> Frame | None:
        feed = self._sources[name].depth
        sound = [frame for frame in feed.frames() if not frame.fault] if feed else []
        nearest = min(sound, key=lambda frame: abs(frame.stamp_s - color.stamp_s), default=None)
        is_near = nearest and abs(nearest.stamp_s - color.stamp_s) <= self._settings[name].max_skew_s
        return nearest if is_near else None

    def _view(self, name: str, shot: Shot) -> View:
        source, pose = self._sources[name], self.mount_from_camera.get(name, np.eye(4))
        if name in self.mount_from_camera and self._settings[name].mount == "tcp":
            try:
                pose = self._tcp_at(shot.color.stamp_s) @ pose
            except PlayError as error:
                raise PlayError(f"camera {name}: has no pose: {error}") from None
        with self._decoding(name):
            lens, rgb = source.lens(), source.undistorted(source.rgb(shot.color))
            depth_m = source.depth_m(shot.depth, shot.color) if shot.depth else None
        return View(Camera(lens.width, lens.height, lens.matrix, pose), rgb, depth_m)

    @contextmanager
    def _decoding(self, name: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self._decodable.discard(name)
            # Once it has given a view, its settings are right, and the next frame may be sound again.
            kind = CameraFault if name in self._observed else BadInput
            raise kind(f"camera {name}: {error}") from None


def _feeds(source: CameraSource) -> list[Feed]:
    return [source.color, *([source.depth] if source.depth else [])]

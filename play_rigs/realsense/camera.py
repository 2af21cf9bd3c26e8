"""A RealSense, whose library runs in a process of its own."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

import numpy as np

from play_core.calibration.mounting import LINK_FROM_OPTICAL
from play_core.errors import BadInput, CameraFault, PlayError
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array, invert, make_pose
from play_core.pixels import depth_from_bytes, metres_from, rgb_from_bytes
from play_rigs.hardware.camera_feed import Feed, Frame
from play_rigs.hardware.camera_settings import CameraSettings
from play_rigs.hardware.camera_source import GivenLens, check_size
from play_rigs.realsense.optics import Optics, registered
from play_rigs.realsense.wire import receive

CLOSE_S = 3.0
"""How long a camera has to close before its process is killed."""


class RealSenseCamera:
    """Implements `CameraSource`."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        arrivals: threading.Condition,
        lens: GivenLens | None,
    ) -> None:
        if settings.recording and not settings.recording.is_file():
            raise BadInput(f"{settings.recording}: no such file; correct the recording of camera {name}")
        self._name, self._settings, self._given = name, settings, lens
        self._arrivals = arrivals
        self._optics: dict[str, Optics] = {}
        self._color_from_depth: Array | None = None
        self._depth_unit_m = 0.0
        self._is_reopened = False
        self._open()

    def reopen(self) -> None:
        self.close()
        self._is_reopened = True
        self._open()

    def _open(self) -> None:
        settings = self._settings
        self.color = Feed("its colour", settings, self._arrivals)
        self.depth = Feed("its depth", settings, self._arrivals, is_depth=True) if settings.depth else None
        self._failure: tuple[type[PlayError], str] | None = None
        self._link, theirs = socket.socketpair()
        self._reader = threading.Thread(
            target=self._run, args=[theirs], name=f"camera {self._name}", daemon=True
        )
        self._reader.start()

    def close(self) -> None:
        with suppress(OSError):
            self._link.shutdown(socket.SHUT_RDWR)
        self._reader.join(3 * CLOSE_S)
        self._link.close()

    def check(self) -> None:
        if self._failure:
            raise self._failure[0](f"camera {self._name}: {self._failure[1]}")

    def lacking(self) -> str | None:
        """The description comes before the first frame."""
        return None

    def silence(self, feed: Feed) -> str:
        return "plug it in again, on a USB 3 port of its own, or lower its size or rate_hz"

    def lens(self) -> Lens:
        return self._given.lens if self._given else self._optics["color"].lens

    def rgb(self, frame: Frame) -> Array:
        rgb = rgb_from_bytes(*frame.content)
        check_size(rgb, self.lens(), self._given.source if self._given else "its own calibration")
        return rgb

    def undistorted(self, rgb: Array) -> Array:
        return (self._given.lens if self._given else self._optics["color"]).undistorted(rgb)

    def depth_m(self, frame: Frame, color: Frame) -> Array:
        if self._color_from_depth is None:
            raise ValueError("it does not say where its depth camera is; set `depth: false`")
        optics = self._optics["depth"]
        depth_m = optics.undistorted(metres_from(depth_from_bytes(*frame.content), self._depth_unit_m))
        return registered(depth_m, optics.lens.matrix, self._color_from_depth, self.lens())

    def optical_frame(self) -> str | None:
        return self._settings.optical_frame

    def child_from_optical(self, child_frame: str) -> Array | None:
        """By the names of realsense-ros, whose NAME_link is at the depth camera, with x forward."""
        optical = self.optical_frame() or ""
        if child_frame == optical:
            return np.eye(4)
        match = re.fullmatch(r"(.+?)_(?:link|(color|depth|infra1)(_optical)?_frame)", child_frame)
        if not match or (optical and optical != f"{match[1]}_color_optical_frame"):
            return None
        # Anything may be called a link.
        if not (match[2] or optical or match[1] in ("camera", self._name)):
            return None
        turn = np.eye(4) if match[3] else LINK_FROM_OPTICAL
        if match[2] == "color":
            return turn
        return None if self._color_from_depth is None else turn @ invert(self._color_from_depth)

    def _run(self, theirs: socket.socket) -> None:
        """This thread starts the process, as the kernel kills it when the thread that started it ends."""
        arguments = [str(theirs.fileno()), str(os.getpid()), self._settings.model_dump_json()]
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-m", "play_rigs.realsense.capture", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                # Ctrl-C is for the parent, which then closes the camera in order.
                start_new_session=True,
            )
        try:
            while True:
                self._on_message(*receive(self._link))
        except ValueError as error:
            self._failure = BadInput, f"its own calibration is unusable: {error}"
        except (EOFError, OSError):
            self._failure = self._failure or (CameraFault, "its process has ended; plug it in again")
        finally:
            with suppress(subprocess.TimeoutExpired):
                process.wait(CLOSE_S)
            process.kill()
            # Even that does not end a process that is stuck in a USB driver.
            with suppress(subprocess.TimeoutExpired):
                process.wait(CLOSE_S)

    def _on_message(self, header: dict[str, Any], data: Array) -> None:
        if "error" in header:
            # A camera that has worked is missing because it is unplugged, and not for a wrong serial.
            is_bad_input = header["is_bad_input"] and not self._is_reopened
            self._failure = BadInput if is_bad_input else CameraFault, header["error"]
        elif description := header.get("description"):
            self._optics = {
                name: Optics(description[name]) for name in ("color", "depth") if name in description
            }
            self._depth_unit_m = description.get("depth_unit_m", 0.0)
            if extrinsics := description.get("color_from_depth"):
                self._color_from_depth = make_pose(extrinsics["position_m"])
                self._color_from_depth[:3, :3] = np.reshape(extrinsics["columns"], (3, 3)).T
        elif feed := self.color if header["stream"] == "color" else self.depth:
            feed.add(header["stamp_s"], data, (data, *header["layout"]))

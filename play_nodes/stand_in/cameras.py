"""The stand-in's cameras, in a process of their own so that drawing never holds up the arm."""

import multiprocessing
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import cv2
import numpy as np

from play_core.errors import PlayError
from play_nodes.graph import stop_with_launcher
from play_nodes.outside.ros import outside_node
from play_nodes.stand_in.body import Body, Posture
from play_nodes.stand_in.broadcaster import Health
from play_nodes.stand_in.names import camera_names
from play_nodes.stand_in.pictures import CameraDriver
from play_rigs.mujoco.board import board_for
from play_rigs.robot import Robot
from play_rigs.scene import Scene

# Of a scene that stands still, this many noisy pictures are made, and then sent in turn.
_TAKES = 3
# On a slow machine the rate falls, rather than have drawing take more than this share of a core.
_BUSY_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Moment:
    """What to show. `board` is the camera that a calibration board is being held for."""

    stamp_s: float
    posture: Posture
    board: str | None
    health: dict[str, Health]


class Cameras:
    """The arm's end of that process, which asks for a moment whenever it is ready to draw one."""

    def __init__(self, scene: Scene, robot: Robot, domain: int, rate_hz: float) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_run, args=(theirs, scene, robot, domain, rate_hz), daemon=True
        )
        self._process.start()
        theirs.close()
        self.is_ready = False

    def serve(self, moment: Callable[[], Moment]) -> None:
        try:
            if self._pipe.poll():
                if (fault := self._pipe.recv()) is not None:
                    raise PlayError(fault)
                self._pipe.send(moment())
                self.is_ready = True
        except (EOFError, OSError):
            raise PlayError("the process that draws the stand-in's cameras has died") from None

    def close(self) -> None:
        self._pipe.close()
        self._process.join(5)
        self._process.kill()
        self._process.join()


class _Studio:
    def __init__(self, scene: Scene, robot: Robot, drivers: dict[str, CameraDriver]) -> None:
        self._scene, self._robot, self._drivers = scene, robot, drivers
        self._rng = np.random.default_rng(0)
        self._body: Body | None = None
        self._drawn: Moment | None = None
        self._takes: dict[str, list[list[Any]]] = {}
        self._last: dict[str, list[Any]] = {}

    def show(self, moment: Moment) -> None:
        for name, driver in self._drivers.items():
            health = moment.health.get(name, "live")
            if health != "silent" and driver.is_watched:
                if health == "live" or name not in self._last:
                    self._last[name] = self._take(name, moment)
                driver.publish(self._last[name], moment.stamp_s)

    def close(self) -> None:
        if self._body:
            self._body.close()

    def _take(self, name: str, moment: Moment) -> list[Any]:
        drawn = self._drawn
        if not (self._body and drawn and drawn.board == moment.board):
            self.close()
            board = board_for(self._scene, moment.board) if moment.board else None
            self._body, drawn = Body(self._scene, self._robot, board=board), None
        if not (drawn and drawn.posture.is_like(moment.posture)):
            self._body.assume(moment.posture)
            self._drawn, self._takes = moment, {}
        takes = self._takes.setdefault(name, [])
        is_full = len(takes) == _TAKES
        takes.append(
            takes.pop(0) if is_full else self._drivers[name].messages(*self._body.draw(name), self._rng)
        )
        return takes[-1]


def _run(pipe: Connection, scene: Scene, robot: Robot, domain: int, rate_hz: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    stop_with_launcher()
    cv2.setNumThreads(1)
    with outside_node(domain, "loopback", "stand_in_cameras") as node, suppress(EOFError, OSError):
        drivers = {
            name: CameraDriver(node, scene.cameras[name], one) for name, one in camera_names(scene).items()
        }
        studio = _Studio(scene, robot, drivers)
        try:
            while True:
                began_s, busy_s = time.monotonic(), time.process_time()
                pipe.send(None)
                studio.show(pipe.recv())
                period_s = max(1 / rate_hz, min((time.process_time() - busy_s) / _BUSY_SHARE, 1.0))
                # Nothing comes unasked, so this ends early only if the other end closes.
                pipe.poll(max(0.0, began_s + period_s - time.monotonic()))
        except PlayError as error:
            pipe.send(str(error))
        finally:
            studio.close()

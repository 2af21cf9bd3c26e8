"""The process that holds the arm's connection, and answers the robot every millisecond while it moves.

Between paths there is no control session: the robot holds itself, and a person can guide it.
"""

from __future__ import annotations

import ctypes
import gc
import json
import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from math import hypot
from typing import Any, NoReturn

from play_rigs.franka import library
from play_rigs.franka.bounds import JOINTS, TICK_S, Bounds
from play_rigs.franka.channel import ARM_READING, BAD_INPUT, ORDERS, Board, Parent, allow, leave, one_line
from play_rigs.franka.follower import Follower
from play_rigs.franka.playback import Playback

COMMAND_S = 10.0
_TICK_DEADLINE_S = 3.0
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_MAX_OFFSET_RAD = 0.03
_STILL_TICKS = 10
_SETTLED_RAD_S = 0.02
_MAX_SETTLING_TICKS = 300
# A button that is pressed only briefly must still be seen by whoever reads now and then.
_GUIDED_FOR_S = 0.5
_RECONNECTING_S = 5.0
_MCL_CURRENT = 1
_REFUSALS = {
    "Guiding": "a person is guiding the arm",
    "UserStopped": "the arm's stop button is pressed",
    "Reflex": "the arm has had a reflex, and has not recovered",
    "AutomaticErrorRecovery": "the arm is recovering from a reflex",
}


class ArmLoop:
    def __init__(self, parent: Parent) -> None:
        self._parent = parent
        self._setup = parent.setup
        self._bounds = [Bounds(*joint) for joint in self._setup["bounds"]]
        self._orders = Board(self._setup["orders"], ORDERS)
        self._heard_s = 0.0
        self._library = library.load()
        self._names = {mode: name for name, mode in self._library.RobotMode.__members__.items()}
        self._robot = self._connect()
        self._control: Any = None
        self._is_configured = False
        self._leaving = ""
        self._row, self._ending, was_stopped = self._setup.get("aborted", (0.0, "", False))
        self._guided_until_s = time.monotonic() + _GUIDED_FOR_S if was_stopped else 0.0
        self._mean_tick_s = float("nan")

    def run(self) -> NoReturn:
        if (
            self._mode_of(self._rest()) == "Idle"
            and (fault := self._configure())
            and "aborted" not in self._setup
        ):
            leave(f"arm: {fault}; check the collision, stiffness and load settings", BAD_INPUT)
        if "aborted" not in self._setup:
            self._parent.reply(version=self._library.__version__)
        while True:
            state = self._rest()
            if self._reason_to_leave():
                leave(self._leaving)
            while request := self._parent.receive():
                if request["do"] == "start":
                    self._start(request, state)
                    break
                if request["do"] == "recover":
                    self._recover(state)
                    break
                if request["do"] == "switch":
                    self._parent.reply(switched=False)

    def _connect(self) -> Any:
        config = self._library.RealtimeConfig
        real_time = config.kEnforce if self._setup["require_real_time"] else config.kIgnore
        # The robot takes one client, and may not yet have noticed that the last one has gone.
        until_s = time.monotonic() + (_RECONNECTING_S if "aborted" in self._setup else 0)
        while True:
            allow(COMMAND_S)
            try:
                # This also gives the thread the highest real-time priority, if it is allowed to have it.
                return self._library.Robot(self._setup["address"], real_time)
            except Exception as error:
                if time.monotonic() > until_s:
                    hint = "check arm.address and the cable, and activate FCI in Desk"
                    library.fail_to_connect(self._library, error, self._setup["name"], hint)
                time.sleep(0.1)

    def _configure(self) -> str:
        """Why the robot does not take the settings, or nothing. It takes them only when it is idle."""
        setup, load = self._setup, self._setup["load"]
        torques, wrench = (
            setup["collision_torques_nm"],
            setup["collision_forces_n"] + setup["collision_moments_nm"],
        )
        x, y, z = load["inertia_kg_m2"] if load["mass_kg"] else (0, 0, 0)
        allow(COMMAND_S)
        try:
            self._robot.set_collision_behavior(torques, torques, wrench, wrench)
            self._robot.set_joint_impedance(setup["joint_stiffness_nm_rad"])
            self._robot.set_load(load["mass_kg"], load["centre_m"], [x, 0, 0, 0, y, 0, 0, 0, z])
        except self._library.CommandException as error:
            return f"the robot refused its settings: {one_line(error)}"
        self._is_configured = True
        self._robot.read_once()
        return ""

    def _rest(self) -> Any:
        """Wait for the next state, and post it."""
        allow(_TICK_DEADLINE_S)
        state = self._robot.read_once()
        name = self._mode_of(state)
        if name != "Idle":
            self._is_configured = False
        if name in ("Guiding", "UserStopped"):
            self._guided_until_s = time.monotonic() + _GUIDED_FOR_S
        if time.monotonic() < self._guided_until_s:
            mode = b"GUIDED"
        else:
            mode = b"REFLEX" if name in ("Reflex", "AutomaticErrorRecovery") else b"RESTING"
        # A target that the robot is not holding says nothing of where the next motion will begin.
        is_held = name == "Idle" and _gap_rad(state.q_d, state.q) <= _MAX_OFFSET_RAD
        self._post(state, state.q_d if is_held else state.q, mode)
        return state

    def _recover(self, state: Any) -> None:
        fault = ""
        if self._mode_of(state) == "Reflex":
            allow(COMMAND_S)
            try:
                self._robot.automatic_error_recovery()
            except self._library.CommandException as error:
                fault = one_line(error)
            # The states that queued up meanwhile are old, and the mode may lag the answer.
            for _ in range(_MAX_SETTLING_TICKS):
                if self._mode_of(self._robot.read_once()) == "Idle":
                    break
            self._rest()
        self._parent.reply(fault=fault)

    def _start(self, request: dict[str, Any], state: Any) -> None:
        rows = self._read_path(request)
        name = self._mode_of(state)
        if name != "Idle":
            fault = _REFUSALS.get(name, f"the robot is in the mode {name}; unlock its joints in Desk")
        elif time.monotonic() < self._guided_until_s:
            fault = _REFUSALS["Guiding"]
        else:
            fault = _start_fault(rows, state.q) or ("" if self._is_configured else self._configure())
        if fault:
            self._parent.reply(fault=fault)
            return
        allow(COMMAND_S)
        try:
            self._control = self._robot.start_joint_position_control(
                self._library.ControllerMode.JointImpedance
            )
        except (self._library.CommandException, self._library.ControlException) as error:
            self._parent.reply(fault=f"the robot would not start: {one_line(error)}")
            self._reconnect(error)
        self._row, self._ending = 0.0, ""
        self._post(state, state.q_d, b"MOVING")
        self._parent.reply(fault="")
        try:
            self._move(rows, request)
        except self._library.ControlException as error:
            self._ending = f"the robot stopped the motion: {one_line(error)}"
            self._reconnect(error)
        self._control = None
        self._rest()
        gc.collect()

    def _move(self, rows: Sequence[float], request: dict[str, Any]) -> None:
        control, positions = self._control, self._library.JointPositions
        state, period = control.readOnce()
        if fault := _start_fault(rows, state.q_d):
            rows, self._ending = state.q_d, fault
        playback = Playback(rows, self._setup["period_s"], state.q_d, self._bounds)
        follower = Follower(playback, self._bounds)
        self._heard_s = time.monotonic()
        ticks = still_ticks = 0
        busy_s = 0.0
        while True:
            began_s = time.perf_counter()
            command_rad = follower.command(
                round(period.to_sec() / TICK_S), state.q_d, state.dq_d, state.ddq_d
            )
            control.writeOnce(positions(command_rad))
            # The rest comes after the answer, which is what the robot is waiting for.
            allow(_TICK_DEADLINE_S)
            self._listen(playback)
            reason = self._reason_to_brake(state, follower, request)
            if reason and not playback.is_braking and not playback.is_over:
                playback.is_braking, self._ending = True, reason
            self._row = 0.0 if fault else playback.row
            self._post(state, command_rad, b"MOVING")
            ticks, busy_s = ticks + 1, busy_s + time.perf_counter() - began_s

            still_ticks = still_ticks + 1 if playback.is_over and follower.is_still else 0
            has_settled = max(map(abs, state.dq)) < _SETTLED_RAD_S or still_ticks > _MAX_SETTLING_TICKS
            if still_ticks >= _STILL_TICKS and has_settled:
                break
            state, period = control.readOnce()
        self._mean_tick_s = busy_s / ticks
        control.readOnce()
        last = positions(command_rad)
        last.motion_finished = True
        control.writeOnce(last)

    def _listen(self, playback: Playback) -> None:
        if request := self._parent.receive():
            if request["do"] == "switch":
                self._parent.reply(switched=playback.switch(self._read_path(request), request["shared_rows"]))
            else:
                self._parent.reply(fault="the arm is moving")

    def _reason_to_brake(self, state: Any, follower: Follower, request: dict[str, Any]) -> str:
        force_n, limit_n = _force_n(state), request["force_limit_n"]
        if not force_n <= limit_n:
            return f"the contact force reached {force_n:.1f} N; the limit is {limit_n:.0f}"
        if follower.offset_rad > _MAX_OFFSET_RAD:
            return f"the robot's target fell {follower.offset_rad:.3f} rad off the path"
        if orders := self._orders.look():
            _, kept_going_s, braked_s = orders
            self._heard_s = max(self._heard_s, kept_going_s)
            if braked_s >= request["asked_s"]:
                return "the arm was told to brake"
        if time.monotonic() - self._heard_s > self._setup["watchdog_s"]:
            return f"the watchdog heard nothing for {self._setup['watchdog_s']:g} s"
        return self._reason_to_leave()

    def _reason_to_leave(self) -> str:
        if received := signal.sigtimedwait(_SIGNALS, 0):
            self._leaving = f"the arm's process got {signal.Signals(received.si_signo).name}"
        elif self._parent.is_gone:
            self._leaving = "the link was closed"
        return self._leaving

    def _read_path(self, request: dict[str, Any]) -> Sequence[float]:
        return memoryview(os.pread(self._setup["path"], request["rows"] * JOINTS * 8, 0)).cast("d")

    def _mode_of(self, state: Any) -> str:
        return str(self._names[state.robot_mode])

    def _post(self, state: Any, target_rad: Sequence[float], mode: bytes) -> None:
        self._parent.board.post(
            *state.q, *state.dq, *state.tau_J, *target_rad,
            time.time(), _force_n(state), self._row, self._mean_tick_s,
            *state.F_T_EE, mode, self._ending.encode(),
        )  # fmt: skip

    def _reconnect(self, error: Exception) -> NoReturn:
        """Become a new process with a new connection.

        After an aborted motion, libfranka allows nothing more until the session's destructor has asked the
        robot to stop. If the robot rejects that, as it may when it is stopped, the destructor aborts.
        """
        if self._reason_to_leave():
            leave(self._leaving)
        allow(COMMAND_S)
        setup = {**self._setup, "aborted": (self._row, self._ending, "User Stop" in str(error))}
        kept = {0, 1, 2, setup["socket"], setup["board"], setup["orders"], setup["path"]}
        for descriptor in {int(name) for name in os.listdir("/proc/self/fd")} - kept:  # noqa: PTH208
            with suppress(OSError):
                os.close(descriptor)
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        os.execv(sys.executable, [sys.executable, *setup["options"], json.dumps(setup)])


def _force_n(state: Any) -> float:
    return hypot(*state.O_F_ext_hat_K[:3])


def _gap_rad(first: Sequence[float], second: Sequence[float]) -> float:
    return max(abs(first[joint] - second[joint]) for joint in range(JOINTS))


def _start_fault(rows: Sequence[float], positions_rad: Sequence[float]) -> str:
    gap_rad = _gap_rad(rows, positions_rad)
    if gap_rad <= _MAX_OFFSET_RAD:
        return ""
    return f"the path starts {gap_rad:.3f} rad from the arm; the limit is {_MAX_OFFSET_RAD:g}"


def main() -> None:
    # Blocked signals wait to be asked for, so none interrupts libfranka or ends the process in mid-motion.
    signal.pthread_sigmask(signal.SIG_SETMASK, _SIGNALS)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    loop = ArmLoop(Parent(ARM_READING))
    gc.disable()
    gc.freeze()
    # Keeps the loop out of swap, where the limit on locked memory allows.
    ctypes.CDLL(None).mlockall(_MCL_CURRENT)
    try:
        loop.run()
    except Exception as error:
        leave(str(error) or repr(error))

"""franka-sim's server, on one loopback address, with a record of what it applies and faults to order.

It reads a line of JSON with its settings, then answers a line for each order, and ends with its input.
"""

import ipaddress
import json
import logging
import os
import select
import socket
import struct
import sys
import threading
import time
from typing import Any

import franka_sim.gripper.server
import franka_sim.server.state_stream
import numpy as np
from franka_sim.franka_protocol import (
    Command,
    ConnectStatus,
    MessageHeader,
    MoveStatus,
    RobotMode,
    SetCollisionBehaviorCommand,
    SetJointImpedanceCommand,
)
from franka_sim.franka_sim_server import FrankaSimServer

from play_rigs.franka.sim.audit import audit
from play_rigs.franka.sim.physics import FLANGE_FROM_TCP, Hand, Physics

_COMMAND = struct.Struct("<Q7d7d16d6d2d??7d?")
_CARTESIAN_REFLEX = 7
_TICK_S, _MAX_WAIT_S, _MAX_CATCH_UP_S = 0.001, 0.8, 0.02
_PERSON = (RobotMode.kGuiding, RobotMode.kUserStopped)


class Server(FrankaSimServer):  # type: ignore[misc]
    """Closer to the robot than franka-sim is by default.

    Limits are enforced, a late command is dropped, excess force is a reflex, a reflex outlasts the
    connection, and a stopped robot rejects commands. The thread that sends states also steps the physics and
    takes the commands, so a busy machine slows the robot's clock and changes nothing else.

    Args:
        settings: `may_lose` is how many answers in a row may be late before the clock waits for one.
    """

    current_motion_id: int

    def __init__(self, settings: dict[str, Any]) -> None:
        physics = Physics(self.DEFAULT_ARM_URDF, settings["home_rad"], settings["things"])
        self._hand = Hand(physics)
        super().__init__(
            host=settings["address"],
            physics_sim=physics,
            gripper_backend=self._hand,
            enforce_comm_constraints=True,
            enforce_motion_limits=True,
        )
        self._may_lose = settings["may_lose"]
        self._stepping = threading.Lock()
        self._received: dict[str, Any] = {}
        self._motions: list[dict[str, Any]] = []
        self._motion: dict[str, Any] | None = None
        self._errors: list[str] = []
        self._is_at_end = True
        self._to_drop = 0
        self._due_s = 0.0
        self._flange_from_tcp = FLANGE_FROM_TCP.T.ravel().tolist()

    def reset_state(self) -> None:
        before = self.robot_state.state
        super().reset_state()
        state, self._motion = self.robot_state.state, None
        if before["robot_mode"] != RobotMode.kMove:
            state.update({name: before[name] for name in ("robot_mode", "errors", "reflex_reason")})
        state["F_T_NE"] = self._flange_from_tcp
        self._refresh_ee_transform()

    def send_response(
        self, client_socket: Any, command: int, command_id: int, status: Any, version: int
    ) -> None:
        status = status if version == self.protocol_version else ConnectStatus.kIncompatibleLibraryVersion
        super().send_response(client_socket, command, command_id, status, version)

    def start_command_receiver(self) -> None:
        # Left to itself, the socket would take every interface.
        self.udp_socket.bind((self.host, 0))

    def handle_move_command(self, client_socket: Any, header: Any, payload: bytes) -> None:
        with self._stepping:
            if self.robot_state.state["robot_mode"] in _PERSON:
                self.send_move_response(
                    client_socket, header.command_id, MoveStatus.kCommandNotPossibleRejected
                )
                return
            super().handle_move_command(client_socket, header, payload)
            if self.current_motion_id == header.command_id:
                start_rad, self._is_at_end = list(self.robot_state.state["q_d"]), False
                self._motion = {
                    "start_rad": start_rad,
                    "targets_rad": [],
                    "times_s": [],
                    "lost": 0,
                    "waits": 0,
                    "finished": False,
                }
                self._motions.append(self._motion)

    def handle_stop_move_command(self, client_socket: Any, header: Any) -> None:
        if not self._rejects(client_socket, header, RobotMode.kIdle, RobotMode.kMove):
            super().handle_stop_move_command(client_socket, header)

    def handle_automatic_error_recovery_command(
        self, client_socket: Any, header: Any, payload: bytes
    ) -> None:
        if not self._rejects(client_socket, header, RobotMode.kIdle, RobotMode.kReflex):
            super().handle_automatic_error_recovery_command(client_socket, header, payload)

    def handle_set_collision_behavior_command(self, client_socket: Any, header: Any, payload: bytes) -> None:
        if not self._rejects(client_socket, header, RobotMode.kIdle):
            self._received |= vars(SetCollisionBehaviorCommand.from_bytes(payload))
            super().handle_set_collision_behavior_command(client_socket, header, payload)

    def handle_set_joint_impedance_command(self, client_socket: Any, header: Any, payload: bytes) -> None:
        self._received |= vars(SetJointImpedanceCommand.from_bytes(payload))
        super().handle_set_joint_impedance_command(client_socket, header, payload)

    def _rejects(self, client_socket: Any, header: Any, *allowed: Any) -> bool:
        if self.robot_state.state["robot_mode"] in allowed:
            return False
        not_possible = struct.pack("<B3x", 1)
        self._send_tcp(
            client_socket,
            MessageHeader(Command(header.command), header.command_id, 16).to_bytes() + not_possible,
        )
        return True

    def _drain_gate(self, answer_deadline: float = 0.0) -> float:
        """Take the answer to the last state, step the physics, and wait until the next state is due."""
        self._await_answer(answer_deadline)
        with self._stepping:
            self.physics_sim.tick()
        now_s = time.perf_counter()
        self._due_s = max(self._due_s + _TICK_S, now_s - _MAX_CATCH_UP_S)
        if self._due_s > now_s:
            time.sleep(self._due_s - now_s)
        # Cancels franka-sim's own pacing, which would sleep before this work and so stretch the tick.
        return -_TICK_S

    def _await_answer(self, late_s: float) -> None:
        motion = self._motion
        is_owed = motion is not None and bool(motion["targets_rad"])
        must_wait = is_owed and self.comm.consecutive_lost >= self._may_lose
        until_s = late_s + _MAX_WAIT_S if must_wait else late_s if is_owed else 0.0
        has_waited = False
        while self.connection_running:
            # In slices, to notice a client that has gone.
            now_s = time.perf_counter()
            slice_s = min(until_s, late_s if now_s < late_s else now_s + 0.02) - now_s
            if select.select([self.udp_socket], [], [], max(slice_s, 0))[0]:
                with self._stepping:
                    if self._take(_COMMAND.unpack(self.udp_socket.recv(_COMMAND.size))):
                        break
            elif time.perf_counter() >= until_s or self._motion is None:
                break
            else:
                has_waited = True
        if motion and has_waited:
            motion["waits"] += 1

    def _take(self, values: tuple[Any, ...]) -> bool:
        """Whether it answers the last state. The robot does not wait for the first command of a motion."""
        if (motion := self._motion) is None:
            return False
        finished, is_first = values[40], not motion["targets_rad"]
        if values[0] != self._last_published_message_id and not (is_first or finished):
            return False
        if self._to_drop and not is_first:
            self._to_drop -= 1
            return True
        command = {
            "message_id": self._last_published_message_id,
            "q_c": values[1:8],
            "dq_c": values[8:15],
            "O_T_EE_c": values[15:31],
            "O_dP_EE_c": values[31:37],
            "elbow_c": values[37:39],
            "valid_elbow": values[39],
            "motion_generation_finished": finished,
            "tau_J_d": values[41:48],
            "torque_command_finished": values[48],
        }
        self._record(command["q_c"])
        self._motion_has_commands = True
        if finished:
            motion["finished"], self._motion, self._is_at_end = True, None, True
            self._finish_motion(command)
        elif self._absorb_within_motion_limits(
            command, fresh=self.comm.command_received(command["message_id"])
        ):
            self._dispatch_control_command(command)
        return True

    def _record(self, target_rad: Any) -> None:
        if self._motion:
            self._motion["targets_rad"].append(tuple(target_rad))
            self._motion["times_s"].append(time.monotonic())

    def _extrapolate_missed_cycle(self, closed_id: int) -> None:
        super()._extrapolate_missed_cycle(closed_id)
        if self._motion:
            self._motion["lost"] += 1
            self._record(self.robot_state.state["q_d"])

    def _account_for_communication_cycle(self) -> None:
        with self._stepping:
            super()._account_for_communication_cycle()
            thresholds = self._received.get("upper_force_thresholds_nominal")
            if self._motion and thresholds and (np.abs(self.physics_sim.wrench) > thresholds).any():
                self._abort_with_error(_CARTESIAN_REFLEX, "cartesian_reflex")

    def _abort_with_error(self, error_index: Any, reason: str, motion_id: int = 0) -> None:
        self._errors.append(reason)
        self._motion = None
        super()._abort_with_error(error_index, reason, motion_id)

    def _switch_to_hold_position(self) -> None:
        """After a motion that ended well, the last target stays. Otherwise the arm stays where it is."""
        if not self._is_at_end:
            super()._switch_to_hold_position()
        self._publish_hold_setpoint()

    def _publish_hold_setpoint(self, joint_positions: Any = None) -> Any:
        return super()._publish_hold_setpoint(self.physics_sim.latest_joint_positions)

    def obey(self, order: dict[str, Any]) -> Any:
        with self._stepping:
            return getattr(self, f"_on_{order.pop('do')}")(**order)

    def _on_truth(self) -> Any:
        return self.physics_sim.truth() | {
            "received": self._received | {"m_load": self.robot_state.state["m_load"]}
        }

    def _on_push(self, force_n: list[float]) -> None:
        self.physics_sim.push_n = np.array(force_n, dtype=float)

    def _on_drop(self, commands: int) -> None:
        self._to_drop = commands

    def _on_place(self, positions_rad: list[float]) -> None:
        self.physics_sim.place(positions_rad)
        self._publish_hold_setpoint()

    def _on_mode(self, name: str) -> None:
        """Change the mode as a person does, with the robot's buttons."""
        self.robot_state.state.update(
            robot_mode=RobotMode[f"k{name}"], motion_generator_mode=0, controller_mode=3
        )
        if self._motion:
            self._motion = None
            self._engage_idle_hold(name)
            self._pending_move_response = (
                self.current_motion_id,
                MoveStatus.kEmergencyAborted,
                self._states_packed,
            )
            self.current_motion_id = 0

    def _on_pose_as(
        self, version: int = 10, tcp_m: float = FLANGE_FROM_TCP[2, 3], opening_m: float = 0.08
    ) -> None:
        """Be a robot that is set up otherwise, to the next client."""
        self.library_version, self._flange_from_tcp[14], self._hand.max_width = version, tcp_m, opening_m

    def _on_reset(self) -> None:
        self._on_mode("Idle")
        self._on_pose_as()
        self.robot_state.state["errors"] = [False] * len(self.robot_state.state["errors"])
        self.comm.recover()
        self.motion_limits.recover()
        self.physics_sim.reset()
        self._publish_hold_setpoint()
        self._motions, self._errors, self._hand.commands, self._hand.is_grasped, self._to_drop = (
            [],
            [],
            [],
            False,
            0,
        )

    def _on_record(self, with_targets: bool) -> Any:
        """What it has applied since it was last asked. A motion that is still running comes next time."""
        motions = [motion for motion in self._motions if motion is not self._motion]
        record = audit(motions, self.urdf_string) | {
            "motions": motions if with_targets else [],
            "ticks": sum(len(motion["targets_rad"]) for motion in motions),
            "wall_s": sum(
                motion["times_s"][-1] - motion["times_s"][0] for motion in motions if motion["times_s"]
            ),
            "lost_packets": sum(motion["lost"] for motion in motions),
            "clock_waits": sum(motion["waits"] for motion in motions),
            "errors": self._errors,
            "hand_commands": self._hand.commands,
        }
        self._motions, self._errors, self._hand.commands = [self._motion] if self._motion else [], [], []
        return record


class _LoopbackSockets:
    """Stands in for `socket` in the hand's server, whose UDP socket would otherwise take every interface."""

    def __init__(self, address: str) -> None:
        self._address = address

    def __getattr__(self, name: str) -> Any:
        return getattr(socket, name)

    def socket(self, family: int, kind: int) -> Any:
        made = socket.socket(family, kind)
        if kind == socket.SOCK_DGRAM:
            made.bind((self._address, 0))
        return made


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    if not ipaddress.IPv4Address(settings["address"]).is_loopback:
        sys.exit(f"{settings['address']} is not a loopback address")
    logging.disable(logging.WARNING)
    franka_sim.gripper.server.socket = _LoopbackSockets(settings["address"])
    franka_sim.server.state_stream._MIN_STATE_SPACING = 0
    server = Server(settings)
    server._bind_listener()
    server.start_gripper_server()
    threading.Thread(target=server.run_server, daemon=True).start()
    while not server.gripper_server.running:
        if not server.gripper_thread.is_alive():
            sys.exit("the hand's server could not start")
        time.sleep(0.005)
    print(json.dumps({"pid": os.getpid()}), flush=True)
    for line in sys.stdin:
        print(json.dumps(server.obey(json.loads(line))), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()

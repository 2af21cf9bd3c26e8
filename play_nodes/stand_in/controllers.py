"""The stand-in's action servers. One thread spins their node and calls them."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.duration import Duration
from rclpy.node import Node
from std_srvs.srv import Trigger

from play_core.geometry.poses import Array
from play_core.motion.limits import Limits
from play_core.sensing import ArmState
from play_nodes.convert import sequence, time_from_msg, time_to_msg
from play_nodes.stand_in import names
from play_nodes.stand_in.body import Body
from play_nodes.stand_in.trajectory import VIOLATIONS, Refusal, Trajectory
from play_nodes.terminal import say

_FEEDBACK_S = 0.05
_LEAST_LEAD_S = 0.03
_REFLEX_N = 100.0
_GRASP_EPSILON_M = 0.005
_STILL_FINGER_M_S = 0.001
_STILL_S = 0.06
_Result = FollowJointTrajectory.Result


class _Server:
    """An action server with at most one goal, which lasts until `end`."""

    def __init__(
        self, node: Node, kind: Any, name: str, admit: Callable[[Any], bool], begin: Callable[[Any], None]
    ) -> None:
        self.goal: Any = None
        self._begin = begin
        self._results: dict[bytes, Any] = {}
        self._server = ActionServer(
            node,
            kind,
            name,
            lambda goal: self._results.pop(bytes(goal.goal_id.uuid)),
            goal_callback=lambda request: GoalResponse.ACCEPT if admit(request) else GoalResponse.REJECT,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def end(self, result: Any, succeeded: bool = False) -> None:
        if (goal := self.goal) is not None:
            # rclpy takes a result only from the execute callback. One that awaited the end would be a
            # waiting task, which `spin_once` with a varying timeout serves in place of all else.
            self._results[bytes(goal.goal_id.uuid)] = result
            goal.execute()
            (goal.canceled if goal.is_cancel_requested else goal.succeed if succeeded else goal.abort)()
            self.goal = None

    def destroy(self) -> None:
        self._server.destroy()

    def _accept(self, goal: Any) -> None:
        self._begin(goal.request)
        self.goal = goal


class ArmController:
    """Like Jazzy's joint_trajectory_controller, but it refuses what the arm could not follow.

    Args:
        sense: The arm's state, and the time of it, which may be behind `clock`.
        catch_up: Brings that time nearer to the one given.

    Attributes:
        counts: Of goals accepted and cancelled, of reflexes, and of refusals by their kind.
        blocked: Why it rejects every goal, if it does.
        reflex_after_s: How far into a motion the next reflex is to come.
    """

    def __init__(
        self,
        node: Node,
        joints: tuple[str, ...],
        limits: Limits,
        sense: Callable[[], tuple[ArmState, float]],
        clock: Callable[[], float],
        catch_up: Callable[[float], None] = lambda until_s: None,
    ) -> None:
        self._node, self._limits, self._sense, self._clock = node, limits, sense, clock
        self._joints, self._catch_up = joints, catch_up
        self.counts: Counter[str] = Counter()
        self.blocked: str | None = None
        self.reflex_after_s: float | None = None
        self.held_rad = sense()[0].positions_rad
        self._is_in_reflex = False
        self._trajectory: Trajectory | None = None
        self._admitted: Trajectory | None = None
        self._began_s = self._feedback_s = 0.0
        self._server: _Server | None = None
        self.appear()
        node.create_service(Trigger, names.RECOVERY, self._recover)

    @property
    def is_moving(self) -> bool:
        return self._trajectory is not None

    def tally(self) -> dict[str, int]:
        return {**self.counts, "violations": sum(self.counts[kind] for kind in VIOLATIONS)}

    def appear(self) -> None:
        self._server = self._server or _Server(
            self._node, FollowJointTrajectory, names.TRAJECTORY_ACTION, self._admit, self._begin
        )

    def vanish(self) -> None:
        """As if its process had ended: the arm holds, and the goal gets no result."""
        self._hold()
        if self._server:
            self._server.destroy()
            self._server = None

    def abort(self, cause: str, code: int = _Result.INVALID_GOAL) -> None:
        self._hold()
        if self._server:
            self._server.end(_Result(error_code=code, error_string=cause))

    def reset(self) -> None:
        self.appear()
        self.abort("Current goal cancelled during deactivate transition.")
        self.blocked, self.reflex_after_s, self._is_in_reflex = None, None, False
        self.counts.clear()

    def targets(self, times_s: Array) -> tuple[Array, Array]:
        """Where the arm is to be at each of the coming periods, and how fast."""
        state, now_s = self._sense()
        if self._server and (trajectory := self._trajectory):
            is_due = self.reflex_after_s is not None and now_s >= self._began_s + self.reflex_after_s
            if self._server.goal.is_cancel_requested:
                self.counts["cancelled"] += 1
                self.abort("", _Result.SUCCESSFUL)
            elif is_due or state.contact_force_n > _REFLEX_N:
                self.counts["reflexes"] += 1
                self._is_in_reflex, self.reflex_after_s = True, None
                self.abort("motion aborted by reflex", _Result.PATH_TOLERANCE_VIOLATED)
            elif now_s > trajectory.end_s:
                self._trajectory, self.held_rad = None, trajectory.at(times_s)[0][-1]
                self._server.end(_Result(error_string="Goal successfully reached!"), succeeded=True)
            else:
                if now_s >= max(self._feedback_s + _FEEDBACK_S, trajectory.start_s):
                    self._feedback_s = now_s
                    self._server.goal.publish_feedback(_feedback(self._joints, trajectory, state, now_s))
                return trajectory.at(times_s)
        held_rad = np.tile(self.held_rad, (len(times_s), 1))
        return held_rad, np.zeros_like(held_rad)

    def _hold(self) -> None:
        if self._trajectory:
            self._trajectory, self.held_rad = None, self._sense()[0].positions_rad

    def _admit(self, request: Any) -> bool:
        # A real controller is never behind, and would not cut across from far before the goal's stamp.
        self._catch_up(time_from_msg(request.trajectory.header.stamp) - _LEAST_LEAD_S)
        try:
            if reason := self.blocked or (self._is_in_reflex and f"call {names.RECOVERY} after a reflex"):
                raise Refusal("blocked", reason)
            self._admitted = Trajectory(
                request.trajectory, self._joints, self._limits, *self._sense(), self._clock()
            )
        except Refusal as refusal:
            self.counts[refusal.kind] += 1
            say(f"Rejected a goal: {refusal}.")
            return False
        return True

    def _begin(self, request: Any) -> None:
        assert self._server
        assert self._admitted
        cause = "Current goal preempted by new incoming action."
        self._server.end(_Result(error_code=_Result.INVALID_GOAL, error_string=cause))
        self.counts["goals"] += 1
        if not self._trajectory:
            self._began_s = self._admitted.start_s
        self._trajectory, self._feedback_s = self._admitted, 0.0

    def _recover(self, request: Any, response: Any) -> Any:
        self._is_in_reflex, response.success = False, True
        return response


def _feedback(joints: tuple[str, ...], trajectory: Trajectory, state: ArmState, now_s: float) -> Any:
    feedback = FollowJointTrajectory.Feedback(joint_names=list(joints))
    feedback.header.stamp = time_to_msg(now_s)
    feedback.desired.time_from_start = Duration(seconds=now_s - trajectory.start_s).to_msg()
    feedback.desired.positions = sequence(trajectory.at(np.array(now_s))[0])
    feedback.actual.positions = sequence(state.positions_rad)
    return feedback


class GripperController:
    """Like franka_gripper: a command is half the width, and a grasp that ends elsewhere is aborted.

    The fingers open fully or grasp, and keep their force after an aborted grasp.

    Attributes:
        is_jammed: It then aborts every goal without moving, as a hand that has not been homed does.
    """

    def __init__(self, node: Node, body: Body, max_opening_m: float) -> None:
        self._body, self._max_opening_m = body, max_opening_m
        self.is_jammed = False
        self._moved_s: float | None = None
        self._server = _Server(node, GripperCommand, names.GRIPPER_ACTION, lambda _: True, self._begin)

    def update(self, width_m: float, time_s: float) -> None:
        if goal := self._server.goal:
            if self._moved_s is None or self._body.finger_speed_m_s() > _STILL_FINGER_M_S:
                self._moved_s = time_s
            if time_s > self._moved_s + _STILL_S or goal.is_cancel_requested:
                command = goal.request.command
                is_there = self._takes(command) and abs(width_m - 2 * command.position) < _GRASP_EPSILON_M
                self._server.end(GripperCommand.Result(position=width_m, reached_goal=is_there), is_there)

    def _begin(self, request: Any) -> None:
        self._server.end(GripperCommand.Result())
        self._moved_s, command = None, request.command
        if self._takes(command):
            is_opening = 2 * command.position > self._max_opening_m - _GRASP_EPSILON_M
            self._body.drive_fingers(None if is_opening else float(np.clip(command.max_effort, 5, 70)))

    def _takes(self, command: Any) -> bool:
        return bool(0 <= 2 * command.position <= self._max_opening_m) and not self.is_jammed

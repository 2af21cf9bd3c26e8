"""The core's protocols, implemented by calls to other nodes."""

import queue
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from action_msgs.msg import GoalStatus

from play_core.errors import MotionCancelled, PlayError
from play_core.facts import Fact, Truth
from play_core.geometry.poses import Array
from play_core.motion.chunk import Chunk
from play_core.motion.drive import JointBlock
from play_core.perception.anchors import DemoMatch, Thing
from play_core.play.attempt import Attempt, Result, Verdict
from play_core.play.planner import Plan
from play_core.play.robot import Brief
from play_core.policy import Proposal
from play_core.sensing import ArmState, Observation
from play_core.stock.inventory import Inventory
from play_nodes import convert, names
from play_nodes.calls import SteadyActionClient
from play_nodes.convert import observation_to_msg, state_from_msg
from play_nodes.convert_plans import covered_to_fields, match_from_msg, proposal_from_msg, things_from_msg
from play_nodes.convert_stock import inventory_from_msg
from play_nodes.names import Name
from play_nodes.node import WIND_DOWN_S, PlayNode

_POLL_S = 0.01


class CamerasClient:
    def __init__(self, node: PlayNode) -> None:
        self._snapshot = node.connect(names.SNAPSHOT)

    def observe(self) -> Observation:
        return convert.observation_from_msg(self._snapshot().observation)


class DriveClient:
    def __init__(self, node: PlayNode) -> None:
        self._state, self._follow, self._grip = map(
            node.connect, (names.RIG_STATE, names.RIG_FOLLOW, names.RIG_GRIP)
        )

    def state(self) -> ArmState:
        return state_from_msg(self._state().state)

    def follow(self, block: JointBlock) -> ArmState:
        return state_from_msg(self._follow(**convert.block_to_fields(block)).state)

    def grip(self, force_n: float | None) -> ArmState:
        return state_from_msg(self._grip(grasp=force_n is not None, force_n=float(force_n or 0)).state)


class PerceptionClient:
    def __init__(self, node: PlayNode) -> None:
        self._locate = node.connect(names.LOCATE, thinks=True)
        self._read_facts = node.connect(names.READ_FACTS, thinks=True)
        self._find_things = node.connect(names.FIND_THINGS, thinks=True)

    def locate(
        self, task: str, demos: Sequence[str], scene: Observation, covered: Array | None = None
    ) -> list[DemoMatch]:
        response = self._locate(
            task=task, demos=list(demos), scene=observation_to_msg(scene), **covered_to_fields(covered)
        )
        return [match_from_msg(match) for match in response.matches]

    def read_facts(self, scene: Observation) -> Mapping[Fact, Truth]:
        return dict(convert.facts_from_msg(self._read_facts(scene=observation_to_msg(scene)).facts))

    def find_things(self, scene: Observation) -> Mapping[str, Thing]:
        return things_from_msg(self._find_things(scene=observation_to_msg(scene)).things)


class StockClient:
    def __init__(self, node: PlayNode) -> None:
        self._take, self._ground = (
            node.connect(name, thinks=True) for name in (names.TAKE_STOCK, names.GROUND)
        )
        self._last: tuple[Observation, Inventory] | None = None

    def take(self, scene: Observation) -> Inventory:
        if not self._last or self._last[0] is not scene:
            self._last = scene, inventory_from_msg(self._take(scene=observation_to_msg(scene)))
        return self._last[1]

    def ground(self, phrase: str, scene: Observation) -> str:
        return str(self._ground(phrase=phrase, scene=observation_to_msg(scene)).name)


class PolicyClient:
    def __init__(self, node: PlayNode, propose: Name = names.WARP, proceed: Name = names.PROCEED) -> None:
        self._warp = node.connect(propose, thinks=True)
        self._proceed = node.connect(proceed, thinks=True)

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        response = self._warp(
            task=task,
            demos=list(demos),
            scene=observation_to_msg(scene),
            start=convert.pose_to_msg(start),
            **covered_to_fields(covered),
        )
        return proposal_from_msg(response.proposal)

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        response = self._proceed(
            taken=-1 if taken is None else taken,
            scene=observation_to_msg(scene),
            state=convert.state_to_msg(state),
        )
        return proposal_from_msg(response.proposal)


class LearnedPolicyClient(PolicyClient):
    def __init__(self, node: PlayNode) -> None:
        super().__init__(node, names.POLICY_PROPOSE, names.POLICY_PROCEED)
        self._steer = node.connect(names.POLICY_STEER)

    def steer(self, taken: int | None, state: ArmState) -> Proposal:
        response = self._steer(taken=-1 if taken is None else taken, state=convert.state_to_msg(state))
        return proposal_from_msg(response.proposal)


class TidierClient:
    def __init__(self, node: PlayNode) -> None:
        self._tidy = node.connect(names.TIDY, thinks=True)

    def tidy(self, scene: Observation, start: Array, stuck: Collection[str]) -> Proposal:
        response = self._tidy(
            scene=observation_to_msg(scene), start=convert.pose_to_msg(start), stuck=list(stuck)
        )
        return proposal_from_msg(response.proposal)


class PlannerClient:
    def __init__(self, node: PlayNode) -> None:
        self._plan = node.connect(names.PLAN, thinks=True)

    def plan(self, target: str, scene: Observation, without: Collection[str] = ()) -> Plan:
        response = self._plan(target=target, scene=observation_to_msg(scene), without=list(without))
        return Plan(tuple(response.steps), response.reason)


class JudgeClient:
    def __init__(self, node: PlayNode) -> None:
        self._judge = node.connect(names.JUDGE, thinks=True)

    def judge(self, task: str, before: Observation, after: Observation) -> Verdict:
        response = self._judge(task=task, before=observation_to_msg(before), after=observation_to_msg(after))
        return Verdict(Result(response.result), response.reason)


class RecorderClient:
    def __init__(self, node: PlayNode) -> None:
        self._begin, self._note_motion, self._finish, self._note = map(
            node.connect, (names.BEGIN_ATTEMPT, names.NOTE_MOTION, names.FINISH_ATTEMPT, names.NOTE_EVENT)
        )

    def begin(self, attempt_id: str, number: int, task: str, brief: Brief | None = None) -> None:
        instruction, gives, program = brief or Brief("", (), "")
        facts = convert.facts_to_msg((fact, None) for fact in gives)
        self._begin(
            attempt_id=attempt_id,
            number=number,
            task=task,
            instruction=instruction,
            gives=facts,
            program=program,
        )

    def note_motion(self, demo: str) -> None:
        self._note_motion(demo=demo)

    def finish(self, attempt: Attempt) -> None:
        self._finish(attempt=convert.attempt_to_msg(attempt))

    def note(self, kind: str, detail: str) -> None:
        self._note(kind=kind, detail=detail)


class RefereeClient:
    def __init__(self, node: PlayNode) -> None:
        self._referee = node.connect(names.REFEREE)

    def ask(self, facts: Sequence[Fact]) -> list[Truth]:
        response = self._referee(facts=convert.facts_to_msg((fact, None) for fact in facts))
        return [truth for _, truth in convert.facts_from_msg(response.facts)]


class ArmClient:
    """`lead_s` is the sum of the motions' `clock_lead_s`."""

    def __init__(self, node: PlayNode) -> None:
        self._node = node
        self._state, self._set_scene = map(node.connect, (names.ARM_STATE, names.SET_SCENE))
        self._check = node.connect(names.CHECK, thinks=True)
        self._replace, self._carry_on = map(node.connect, (names.REPLACE, names.CARRY_ON))
        self._move = SteadyActionClient(node, names.MOVE.type, names.MOVE.name, callback_group=node.any_time)
        node.cleanup.callback(self._move.destroy)
        node.expect(names.MOVE.name, self._move.server_is_ready)
        self.lead_s = 0.0

    def state(self) -> ArmState:
        return state_from_msg(self._state().state)

    def set_scene(self, observation: Observation) -> None:
        self._set_scene(scene=observation_to_msg(observation))

    def check(self, chunk: Chunk) -> None:
        self._check(chunk=convert.chunk_to_msg(chunk))

    def execute(
        self,
        chunk: Chunk,
        cancelled: Callable[[], bool],
        on_progress: Callable[[float], None],
        is_steered: bool = False,
    ) -> None:
        goal = names.MOVE.type.Goal(chunk=convert.chunk_to_msg(chunk), is_steered=is_steered)
        if not is_steered:
            self._run(goal, cancelled, lambda message: on_progress(message.feedback.progress))
            return
        shares: queue.SimpleQueue[float] = queue.SimpleQueue()

        def steer() -> None:
            """In this thread, so that an error reaches the caller. Stale feedback is passed over."""
            with suppress(queue.Empty):
                share = shares.get(timeout=_POLL_S)
                if shares.empty():
                    on_progress(share)
                    if not cancelled():
                        self._carry_on()

        self._run(goal, cancelled, lambda message: shares.put(message.feedback.progress), steer)

    def replace(self, chunk: Chunk) -> None:
        self._replace(chunk=convert.chunk_to_msg(chunk))

    def park(self, cancelled: Callable[[], bool]) -> None:
        self._run(names.MOVE.type.Goal(park=True), cancelled, None)

    def _run(
        self,
        goal: Any,
        cancelled: Callable[[], bool],
        on_feedback: Callable[[Any], None] | None,
        on_idle: Callable[[], None] | None = None,
    ) -> None:
        node, name = self._node, names.MOVE.name
        handle = node.result_of(
            self._move.send_goal_async(goal, on_feedback), name, node.deadlines.call_s, WIND_DOWN_S
        )
        if not handle.accepted:
            raise PlayError(f"{name} did not accept the goal")
        has_cancelled = False

        def pass_on_cancel() -> None:
            nonlocal has_cancelled
            if cancelled() and not has_cancelled:
                handle.cancel_goal_async()
                has_cancelled = True

        try:
            result, check = (
                handle.get_result_async(),
                node.patience(name, node.deadlines.motion_s, WIND_DOWN_S),
            )
            while on_idle and not result.done():
                check()
                pass_on_cancel()
                on_idle()
            answer = node.result_of(result, name, node.deadlines.motion_s, WIND_DOWN_S, pass_on_cancel)
        except PlayError:
            handle.cancel_goal_async()
            raise
        self.lead_s += answer.result.clock_lead_s
        if answer.status == GoalStatus.STATUS_CANCELED:
            raise MotionCancelled(answer.result.outcome.message)
        convert.raise_unless_ok(answer.result.outcome)

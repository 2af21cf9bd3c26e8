"""The action by which other programs ask `skills serve` for a task, and the service that lists its skills."""

import json
import threading
from queue import SimpleQueue
from typing import Any

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.task import Future

from play_core.play.attempt import Attempt
from play_learn.skills.library import Library
from play_learn.skills.listing import summary_of
from play_nodes import convert, names
from play_nodes.node import PlayNode
from play_nodes.skills import Request


def serve_errands(node: PlayNode, library: Library, requests: SimpleQueue[Request]) -> None:
    """One at a time: a goal is rejected while another is under way."""
    busy = threading.Lock()

    async def carry_out(goal: Any) -> Any:
        """Awaiting leaves the node's one spinning thread free for the calls that the errand makes."""
        ended = Future(executor=node.executor)

        def on_attempt(attempt: Attempt) -> None:
            goal.publish_feedback(names.DO_TASK.type.Feedback(attempt=convert.attempt_to_msg(attempt)))

        requests.put(
            Request(goal.request.instruction, lambda: goal.is_cancel_requested, on_attempt, ended.set_result)
        )
        result = await ended
        (goal.succeed if result["success"] else goal.canceled if goal.is_cancel_requested else goal.abort)()
        busy.release()
        programs = [one["program"] for one in result["attempts"]]
        return names.DO_TASK.type.Result(
            success=result["success"], problem=result["problem"], programs=programs
        )

    def list_skills(_: Any, response: Any) -> Any:
        response.success, response.message = True, json.dumps(list(map(summary_of, library.skills.values())))
        return response

    server = ActionServer(
        node,
        names.DO_TASK.type,
        names.DO_TASK.name,
        carry_out,
        callback_group=node.any_time,
        goal_callback=lambda _: GoalResponse.ACCEPT if busy.acquire(blocking=False) else GoalResponse.REJECT,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
    )
    node.cleanup.callback(server.destroy)
    node.create_service(
        names.LIST_SKILLS.type, names.LIST_SKILLS.name, list_skills, callback_group=node.any_time
    )

"""The processes that hold the Franka Hand's connection.

A command blocks, with the GIL, until the fingers stop, and the hand takes one client. But commands go by TCP
and states come by UDP. So the process forks once it has connected, and the fork does nothing but read.
"""

from __future__ import annotations

import os
import signal
from typing import Any, NoReturn

from play_rigs.franka import library
from play_rigs.franka.channel import HAND_READING, Parent, allow, leave, one_line, say

COMMAND_S = 30.0
_READ_S = 3.0
_LISTEN_S = 0.1
# A grasp that ends outside its window of widths counts as failed, and the hand then lets go.
_ANY_WIDTH_M = 0.1


def _watch(hand: Any, parent: Parent, commander: int) -> NoReturn:
    while os.getppid() == commander:
        allow(_READ_S)
        try:
            state = hand.read_once()
        except Exception as error:
            # The commander may be waiting for an answer that will never come.
            say(str(error))
            os.kill(commander, signal.SIGKILL)
            break
        parent.board.post(state.width, state.max_width, state.is_grasped)
    leave()


def _carry_out(hand: Any, request: dict[str, Any], speed_m_s: float) -> bool:
    if request["do"] == "grasp":
        return bool(hand.grasp(0.0, speed_m_s, request["force_n"], _ANY_WIDTH_M, _ANY_WIDTH_M))
    if request["do"] == "home":
        return bool(hand.homing())
    return bool(hand.move(request["width_m"], speed_m_s))


def _answer(franka: Any, hand: Any, request: dict[str, Any], speed_m_s: float) -> dict[str, Any]:
    def attempt() -> dict[str, Any]:
        try:
            return {"succeeded": _carry_out(hand, request, speed_m_s), "fault": ""}
        except franka.CommandException as error:
            return {"succeeded": False, "fault": one_line(error)}

    answer = attempt()
    # Stopping ends a grasp that is in the way of the next command. It lets go, so it is only for opening.
    if not answer["succeeded"] and request["do"] == "open":
        hand.stop()
        answer = attempt()
    return answer


def main() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    parent, franka = Parent(HAND_READING), library.load()
    allow(COMMAND_S)
    try:
        hand = franka.Gripper(parent.setup["address"])
    except Exception as error:
        hint = "check that a Franka Hand is fitted, and is the end effector in Desk"
        library.fail_to_connect(franka, error, parent.setup["name"], hint)
    try:
        commander = os.getpid()
        if not (watcher := os.fork()):
            _watch(hand, parent, commander)
        parent.reply()
        while not parent.is_gone:
            allow(COMMAND_S)
            if os.waitpid(watcher, os.WNOHANG)[0]:
                leave("it stopped sending its state")
            if request := parent.receive(_LISTEN_S):
                parent.reply(**_answer(franka, hand, request, parent.setup["hand_speed_m_s"]))
        os.kill(watcher, signal.SIGKILL)
        os.waitpid(watcher, 0)
    except Exception as error:
        leave(str(error) or repr(error))
    leave()

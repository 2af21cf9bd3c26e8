"""Runs `dexterous`: the hand's node here, and the policy's in a process of its own."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import rclpy
from rclpy.signals import SignalHandlerOptions

from play_cli.dexterous.setting import settings_for
from play_cli.rates import rate_figures
from play_core.errors import BadInput, Interrupted, PlayError
from play_learn.dexterous.checkpoint import load_policy
from play_nodes.dexterous.hand import HandNode
from play_nodes.dexterous.policy import PolicyNode
from play_nodes.graph import LAUNCHER, claim_domain, stop_with_launcher
from play_nodes.network import use_loopback
from play_nodes.stopping import StopRequest, exit_after
from play_nodes.terminal import say
from play_rigs.dexterity.environments import AssembleEnv, trial_seed
from play_rigs.dexterity.parts import assembly

_TEARDOWN_S, _POLL_S = 5, 0.2


def run(options: argparse.Namespace) -> int:
    if LAUNCHER in os.environ:
        stop_with_launcher()
    stopping, (card, act) = StopRequest(), load_policy(options.policy)
    settings, hand = settings_for(options.config, {}, (card, options.policy))
    task = options.task or ("peg" if card.task == "play" else card.task)
    with ExitStack() as stack:
        child = None if options.only else stack.enter_context(_policy_process(options, task))
        use_loopback()
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(rclpy.try_shutdown)
        stopping.defer()
        if options.only == "policy":
            stack.callback(
                (node := PolicyNode(hand, act, assembly(task, settings.clearance_m).depth_m)).destroy_node
            )
            while not stopping():
                rclpy.spin_once(node, timeout_sec=_POLL_S)
            exit_after(_TEARDOWN_S, 0)
            return 0

        def check() -> None:
            if stopping():
                raise Interrupted
            if child and child.poll() is not None:
                raise PlayError(f"the policy's node has ended with code {child.returncode}")

        simulator = HandNode(AssembleEnv(task, settings=settings, hand=hand), options.real_time, check)
        stack.callback(simulator.destroy_node)
        outcomes = []
        for number in range(options.trials):
            outcomes.append(simulator.trial(trial_seed(options.seed, number)))
            say(f"{task} {number + 1}: {'seated' if outcomes[-1] else 'failed'}")
    figures = {
        "task": task,
        "trials": len(outcomes),
        "successes": sum(outcomes),
        **rate_figures("success", outcomes),
    }
    print(json.dumps(figures) if options.json else f"{task}: {sum(outcomes)} of {len(outcomes)} seated")
    return 0


@contextmanager
def _policy_process(options: argparse.Namespace, task: str) -> Iterator[subprocess.Popen[bytes]]:
    try:
        domain, claim = claim_domain()
    except ValueError as error:
        raise BadInput(str(error)) from None
    os.environ["ROS_DOMAIN_ID"] = str(domain)
    say(f"The nodes are in ROS domain {domain}.")
    command = [sys.executable, "-m", "play_cli", "dexterous", str(options.policy.absolute()), "--only=policy"]
    with (
        claim,
        subprocess.Popen(
            [*command, f"--task={task}"], env=os.environ | {LAUNCHER: str(os.getpid())}
        ) as child,
    ):
        try:
            yield child
        finally:
            child.terminate()

"""What the play loop itself asks, beside the nodes: a VLA's server, and a world model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from play_core.demos.task import Tasks
from play_core.play.robot import Robot
from play_nodes.job import Job


def with_outsiders(robot: Robot, job: Job, tasks: Tasks, on_outage: Callable[[str], None]) -> Robot:
    if job.settings.vla.url:
        from play_core.vla.policy import VlaPolicy

        vla = VlaPolicy(job.settings.vla, tasks, job.arm_model().kinematics, robot.arm.state, on_outage)
        robot = replace(robot, vla=vla)
    if job.arguments.world:
        from play_learn.world_model.checkpoint import World
        from play_learn.world_model.foresight import WorldForesight

        assert robot.perception
        foresight = WorldForesight(World.open(job.arguments.world), robot.perception)
        robot = replace(robot, veto=partial(foresight.veto, job.settings.play.least_chance))
    return robot

"""Plans as play would, and moves nothing."""

from collections.abc import Iterator

from play_core.demos.task import Tasks
from play_core.errors import MotionRefused
from play_core.play.choice import in_batches
from play_core.play.performance import proposals
from play_core.play.robot import Robot
from play_core.policy import Option
from play_core.sensing import Observation


def plan_each(
    robot: Robot, tasks: Tasks, scene: Observation, batch: int
) -> Iterator[tuple[str, Option | list[str]]]:
    """Each task, with a motion that the gate accepts or else the reasons why there is none."""
    robot.announcer.snapshot(scene)
    for name, task in tasks.items():
        plan = robot.planner.plan(name, scene)
        if plan.steps[:1] == (name,):
            yield name, _first_accepted(robot, name, list(task.demos), scene, batch)
        else:
            yield name, [f"cannot start before {plan.steps[0]}" if plan.steps else plan.reason]


def _first_accepted(
    robot: Robot, task: str, demos: list[str], scene: Observation, batch: int
) -> Option | list[str]:
    rejections: dict[str, str] = {}
    batches = in_batches(demos, batch)
    for proposal in proposals(robot.policy, task, batches, scene, robot.arm.state().base_from_tcp):
        rejections |= proposal.rejections
        # Planning every task can outlast the age at which the gate stops trusting a view.
        robot.arm.set_scene(robot.cameras.observe())
        for option in proposal.options:
            try:
                robot.arm.check(option.chunk)
            except MotionRefused as error:
                rejections.setdefault(option.demo, f"the gate refused it: {error}")
            else:
                if robot.veto and (doubt := robot.veto(task, scene, option.chunk)):
                    rejections[option.demo] = doubt
                    continue
                robot.announcer.option(task, option, scene.stamp_s)
                return option
    return [f"{demo}: {reason}" for demo, reason in rejections.items()]

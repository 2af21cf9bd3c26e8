"""Checks what `teach` was given, opens the rig, and says at the end what there is and what comes next."""

import argparse
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from play_cli.keys import Keys
from play_cli.teach.lesson import Lesson
from play_cli.teach.person import Person
from play_cli.teach.questions import describe, summary
from play_core.demos.task import TaskFile
from play_core.errors import BadInput
from play_core.settings import load_settings
from play_core.teaching.descriptions import read_descriptions, reverse_to_teach
from play_core.teaching.draft import Draft
from play_core.teaching.teleoperation import Teleoperation, check_topic
from play_nodes.terminal import command_name, say
from play_rigs.rig_file import load_real_rig

if TYPE_CHECKING:
    from play_nodes.outside.rig import RealRig

_LEAST_GAP_S = 0.1
_GOES_WITH = {"poses_of": "topic", "poses_in": "topic", "gripper_range": "gripper_topic"}


def teach(options: argparse.Namespace) -> int:
    draft = Draft(options.tasks, options.task)
    _check_flags(options)
    rig, settings = load_real_rig(options.rig), load_settings(options.config)
    others, faults = read_descriptions(options.tasks)
    others.pop(options.task, None)

    with Keys() as keys:
        person = Person(keys, options.countdown)
        task = describe(options, draft, others, person)
        for fault in faults:
            say(f"Note: {fault}.")
        say(summary(options.task, task))

        from play_nodes.outside.rig import open_real_rig

        needs_ros = options.topic is not None or options.gripper_topic is not None
        with open_real_rig(rig, f"teach {options.task}", needs_ros=needs_ros) as real:
            teleoperation = _listen(real, options) if needs_ros else Teleoperation()
            lesson = Lesson(
                real, rig.safety, settings.perception, teleoperation, options.max_gap, task, draft, person
            )
            try:
                lesson.run()
            finally:
                if not draft.is_recorded:
                    draft.discard()
                else:
                    # After a hang-up there is no terminal to write to.
                    with suppress(OSError):
                        say(f"The recording is safe in {draft.folder}. The same command goes on with it.")
    if (draft.task_folder / "demos").exists():
        _say_next_steps(options, task, others)
    return 0


def _check_flags(options: argparse.Namespace) -> None:
    for flag, needed in _GOES_WITH.items():
        if getattr(options, flag) is not None and getattr(options, needed) is None:
            raise BadInput(f"--{flag}: goes with --{needed}; add that, or leave it out".replace("_", "-"))
    if options.max_gap < _LEAST_GAP_S:
        raise BadInput(f"--max-gap: must be {_LEAST_GAP_S:g} or more")


def _listen(real: "RealRig", options: argparse.Namespace) -> Teleoperation:
    from play_nodes.outside.teleop import PoseTopic, WidthTopic

    poses = widths = None
    if options.topic is not None:
        poses = PoseTopic(
            real.node, options.topic, real.robot, real.kinematics, options.poses_of, options.poses_in
        )
        if not check_topic(poses, real.state, real.kinematics):
            say(f"Note: so far {poses.topic} {poses.silence}. Its poses are checked when they come.")
    if options.gripper_topic is not None:
        widths = WidthTopic(real.node, options.gripper_topic, real.robot, options.gripper_range)
    return Teleoperation(poses, widths)


def _say_next_steps(options: argparse.Namespace, task: TaskFile, others: Mapping[str, TaskFile]) -> None:
    where = shlex.join(["--rig", str(options.rig), "--tasks", str(options.tasks)])
    if flags := reverse_to_teach(task, others):
        say(
            f"\nNo task undoes {options.task}, so play would stop after it. Teach one:\n"
            f"  {command_name()} teach NAME {where} {flags}"
        )
    else:
        say(f"\nSee what play would do:\n  {command_name()} play {where} --dry-run")

"""Runs `train policy`."""

import argparse
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from play_cli.hints import hints_of
from play_core.errors import BadInput
from play_core.files import validate
from play_core.motion.settings import SafetySettings
from play_core.perception.settings import PerceptionSettings
from play_core.settings import LearningSettings, load_settings
from play_core.store.selection import BagFinder
from play_core.store.session import Session
from play_learn.policy.episodes import find_episodes, holds_tasks
from play_nodes.graph import LAUNCHER, stop_with_launcher
from play_nodes.job import read_job
from play_nodes.stopping import StopRequest
from play_nodes.terminal import command_name, say
from play_rigs.rig_file import load_rig


def run(options: argparse.Namespace) -> int:
    if LAUNCHER in os.environ:
        stop_with_launcher()
    stopping = StopRequest()
    settings = load_settings(options.config)
    given = {
        name: value for name in ("encoder", "steps", "seed") if (value := getattr(options, name)) is not None
    }
    given |= {"failures": False} if options.successes_only else {}
    learning = validate(LearningSettings, settings.learning.model_dump() | given, "the command line")
    sources = find_episodes(options.data, BagFinder(options.bags), hints_of(options), options.task)
    tasks = options.tasks or next(filter(None, map(_tasks_of, options.data)), None)
    if learning.encoder == "keypoints" and tasks is None:
        raise BadInput(
            "--tasks: keypoints need the tasks' demos, to know things by; or give --encoder images"
        )

    from play_cli.train.fitting import fit, senses_of

    perception, safety = _as_played(options.data, settings.perception, bool(options.config))
    settings = settings.model_copy(update={"learning": learning, "perception": perception})
    senses = senses_of(tasks and tasks.absolute(), settings, safety.empty_width_m)
    summary = fit(
        sources[: options.episodes], senses, learning, options.out, options.workers, options.task, stopping
    )
    if options.json:
        print(json.dumps(summary))
    else:
        learnt = f"{summary['episodes']} episodes, {summary['failures']} of them failures"
        print(f"{options.out}: {summary['step']} steps on {learnt}. The loss is {summary['loss']:.4f}.")
    evaluate = f"{command_name()} evaluate {shlex.quote(str(options.out))}"
    say(f"The curve is {options.out / 'curve.png'}. Next: {evaluate}")
    return 0


def _as_played(
    folders: Sequence[Path], own: PerceptionSettings, is_chosen: bool
) -> tuple[PerceptionSettings, SafetySettings]:
    """The first session's settings, so that the policy sees in training what it will see there."""
    if not (session := next((one for one in map(Session, folders) if one.exists), None)):
        return own, load_rig("mujoco").safety
    job = read_job(session)
    played = job.settings.perception
    if is_chosen:
        moving = tuple(dict.fromkeys([*own.moving_cameras, *played.moving_cameras]))
        return own.model_copy(update={"moving_cameras": moving}), job.rig.safety
    return played.model_copy(update={"device": own.device}), job.rig.safety


def _tasks_of(folder: Path) -> Path | None:
    """The tasks that a session was played with, or that the folder itself holds."""
    if (session := Session(folder)).exists:
        played = Path(str(session.read().get("tasks_folder")))
        return played if played.is_dir() else None
    return folder if holds_tasks(folder) else None

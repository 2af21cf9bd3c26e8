"""`evaluate` for a dexterous policy: success against clearance and against the starts' spread."""

import argparse
import json
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any

from play_cli.dexterous.setting import settings_for
from play_cli.dexterous.trials import Trials
from play_cli.rates import rate_figures
from play_cli.team import check_address
from play_cli.team.workers import Team, Worker, team_of
from play_core.dexterity import ASSEMBLIES, DEXTEROUS_FILE
from play_core.errors import BadInput
from play_core.files import file_in
from play_learn.curves import draw_lines
from play_learn.dexterous.checkpoint import load_policy
from play_nodes.stopping import StopRequest
from play_nodes.terminal import meter, print_table, say

_TRIALS, _FILMED, _DEADLINE_S = 50, 4, 1800.0
_SWEEPS = {
    "clearance_m": ((0.0001, 0.00025, 0.0005, 0.001, 0.002, 0.004), 1000, "Clearance, in mm", "log"),
    "spread": ((0.0, 0.5, 1.0, 1.5, 2.0), 1, "Spread of the starts", "linear"),
}


def run(options: argparse.Namespace) -> int:
    for flag in ("rivals", "world", "tasks", "rig", "pushed", "judged", "in_process"):
        if getattr(options, flag):
            told = "a second checkpoint" if flag == "rivals" else f"--{flag.replace('_', '-')}"
            raise BadInput(f"{told}: is not for a dexterous policy")
    for task in set(options.task) - set(ASSEMBLIES):
        raise BadInput(f"--task: a dexterous policy has no {task!r}; choose from {', '.join(ASSEMBLIES)}")
    check_address(options.ray)
    file = file_in(options.policy, DEXTEROUS_FILE)
    card, out = load_policy(file)[0], options.out or file.parent / "evaluation"
    settings, hand = settings_for(options.config, {}, (card, options.policy))
    out.mkdir(parents=True, exist_ok=True)
    tasks, wanted = {}, options.task or (ASSEMBLIES if card.task == "play" else [card.task])
    with team_of(options.workers, options.ray, _DEADLINE_S, StopRequest()) as team:
        for task in (task for task in ASSEMBLIES if task in wanted):
            trials = Trials(file, task, settings, hand, options.seed or 0, options.trials or _TRIALS)
            tasks[task] = examine(team, trials, out)
    trials_in_all, successes = (sum(own[key] for own in tasks.values()) for key in ("trials", "successes"))
    if options.json:
        rates = rate_figures("success", [number < successes for number in range(trials_in_all)])
        print(
            json.dumps(
                {
                    "scored_by": "referee",
                    "trials": trials_in_all,
                    "successes": successes,
                    **rates,
                    "tasks": tasks,
                }
            )
        )
        return 0
    for task, own in tasks.items():
        for name, (_, scale, label, _) in _SWEEPS.items():
            rows = [
                (f"{scale * one[name]:g}", f"{one['success']:.2f}", f"{one['scripted']:.2f}")
                for one in own[name]
            ]
            print_table([label, task.capitalize(), "Scripted"], rows)
    say(f"The plots and the videos are in {out}.")
    return 0


def examine(team: Team, trials: Trials, out: Path) -> dict[str, Any]:
    """The script gets the same starts. One setting is varied at a time."""
    own = trials.settings
    values = {name: sorted({*sweep[0], getattr(own, name)}) for name, sweep in _SWEEPS.items()}
    varied = {
        (name, value): own.model_copy(update={name: value}) for name in values for value in values[name]
    }
    jobs = [(settings, who) for settings in dict.fromkeys(varied.values()) for who in ("success", "scripted")]

    def call(worker: Worker, job: tuple[Any, str]) -> Future[tuple[Any, list[bool]]]:
        assert trials.checkpoint
        checkpoint = worker.mirror(trials.checkpoint) if job[1] == "success" else None
        return worker.submit(_tagged, job, replace(trials, settings=job[0], checkpoint=checkpoint))

    outcomes = {}
    with meter(len(jobs)) as shown:
        shown.status(f"trying the {trials.task}")
        for job, found in team.spread(call, jobs):
            outcomes[job] = found
            shown.count(len(outcomes))

    def rates(settings: Any) -> dict[str, Any]:
        return rate_figures("success", outcomes[settings, "success"]) | rate_figures(
            "scripted", outcomes[settings, "scripted"]
        )

    figures = {"trials": trials.count, "successes": sum(outcomes[own, "success"]), **rates(own)}
    for name, (_, scale, label, spacing) in _SWEEPS.items():
        figures[name] = points = [{name: value, **rates(varied[name, value])} for value in values[name]]
        lines = {
            title: [(scale * one[name], one[who], *one[f"{who}_interval"]) for one in points]
            for who, title in (("success", "Policy"), ("scripted", "Scripted, wrist only"))
        }
        plot = out / f"{trials.task}_{name.removesuffix('_m')}.png"
        draw_lines(
            plot, lines, xlabel=label, xscale=spacing, ylabel="Success, with its 95% interval", ylim=(0, 1.02)
        )
    replace(trials, count=min(trials.count, _FILMED)).run(video := out / f"{trials.task}.mp4")
    return figures | {"video": str(video)}


def _tagged(tag: Any, trials: Trials) -> tuple[Any, list[bool]]:
    return tag, trials.run()

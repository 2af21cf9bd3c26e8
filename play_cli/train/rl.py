"""Runs `train rl`: rounds of imagined trials, each followed by training on all so far, by their rewards."""

import argparse
import json
import shlex
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from play_cli.evaluate.imagined import DEADLINE_S, Theatre
from play_cli.team.workers import Team, team_of
from play_cli.train.fitting import report_step
from play_cli.train.preparing import claimed
from play_core.archive import Archive, digest_of_files
from play_core.errors import BadInput, PlayError
from play_core.files import write_atomically
from play_learn.policy.checkpoint import POLICY_FILE, load_policy, policy_file
from play_learn.policy.examples import Examples
from play_learn.policy.lessons import Lesson, Moments
from play_learn.policy.training import train
from play_learn.world_model.checkpoint import World
from play_learn.world_model.rehearsal import Rehearsal
from play_nodes.stopping import StopRequest
from play_nodes.terminal import Meter, command_name, meter, say

_ROUNDS = "rounds"
_BOLDNESS = (0.0, 0.7, 1.0)


def run(options: argparse.Namespace) -> int:
    theatre = Theatre(options.world, options.rig or "mujoco", options.seed or 0)
    sizes = options.rounds, options.trials, options.steps
    summary = reinforce(options.policy, theatre, options.out, *sizes, options.workers, StopRequest())
    rates = ", ".join(f"{rate:.2f}" for rate in summary["imagined_success"])
    print(
        json.dumps(summary)
        if options.json
        else f"{options.out}: before each round, imagined success was {rates}."
    )
    say(f"Only true trials can tell. Next: {command_name()} evaluate {shlex.quote(str(options.out))}")
    return 0


def reinforce(
    policy: Path, theatre: Theatre, out: Path, rounds: int, trials: int, steps: int, workers: int | None,
    stopping: StopRequest | None = None,
) -> dict[str, Any]:  # fmt: skip
    """Returns what `train rl --json` prints. It resumes. Raises BadInput."""
    began_s, tasks, card = time.monotonic(), theatre.tasks_for(policy), load_policy(policy)[0]
    if card.cameras:
        raise BadInput(f"{policy}: would learn to expect imagined pictures; give a policy with keypoints")
    if len(tasks) < len(card.tasks):
        raise BadInput(
            f"{theatre.world}: knows only {', '.join(tasks)}, so the policy would forget its other tasks"
        )
    files = [policy_file(policy), World.open(theatre.world).folder / "dynamics.safetensors"]
    folder = out / _ROUNDS / digest_of_files(files, repr((theatre.rig, theatre.seed, trials, steps)))[:12]
    with claimed(out, _ROUNDS), team_of(workers, None, DEADLINE_S, stopping or bool) as team:
        if (out / _ROUNDS).exists() and not folder.exists():
            raise BadInput(f"{out}: was begun with another policy, world or flags; choose another --out")
        folder.mkdir(parents=True, exist_ok=True)
        archive, lessons, rates = Archive(folder, [Rehearsal, Lesson, Moments]), list[Lesson](), []
        for number in range(rounds):
            wanted = [(task, number * trials + row) for task in tasks for row in range(trials)]
            done = archive.get(str(number), partial(_explored, theatre, team, policy, wanted))
            lessons += [one.lesson for one in done if one.lesson]
            rates.append(float(np.mean([one.is_success for one in done[: len(wanted)]])))
            say(f"round {number + 1} of {rounds}: {rates[-1]:.2f} of {len(wanted)} imagined trials succeeded")
            if not any(one.succeeded for one in lessons):
                raise PlayError(f"{policy}: never succeeds in the model, so there is nothing to reinforce")
            with meter() as shown:
                policy = _trained(
                    policy, lessons, folder / str(number), steps, theatre.seed + number, shown, stopping
                )
        write_atomically(out / POLICY_FILE, policy_file(policy).read_bytes())
    seconds = round(time.monotonic() - began_s, 1)
    return {"out": str(out), "imagined_success": rates, "episodes": len(lessons), "seconds": seconds}


def _explored(
    theatre: Theatre, team: Team, policy: Path, trials: list[tuple[str, int]]
) -> tuple[Rehearsal, ...]:
    """Each trial's first try, and then bolder ones where it failed. Else only easy starts would teach."""
    done: list[Rehearsal] = []
    for boldness in _BOLDNESS:
        done += (tried := theatre.run_all(team, policy, trials, boldness))
        trials = [(one.task, one.number) for one in tried if not (one.lesson and one.lesson.succeeded)]
    return tuple(done)


def _trained(
    policy: Path,
    lessons: list[Lesson],
    out: Path,
    steps: int,
    seed: int,
    shown: Meter,
    stopping: StopRequest | None,
) -> Path:
    """It imitates what was rewarded, and its critic learns what was not."""
    card, network = load_policy(policy)
    examples, settings = (
        Examples(lessons, True, card),
        card.settings.model_copy(update={"steps": steps, "seed": seed}),
    )
    out.mkdir(exist_ok=True)

    def on_step(step: int, loss: float) -> None:
        report_step(shown, stopping, "training", step, steps, loss)

    kept = examples.card(settings).model_copy(update={"speed_m_s": card.speed_m_s})
    train(examples, kept, out, torch.device("cpu"), on_step, network.state_dict())
    return out

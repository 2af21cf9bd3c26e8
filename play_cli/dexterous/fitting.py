"""From a card to a checkpoint, with progress shown. `train dexterous` and the benchmarks share it."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from play_cli.dexterous.stable import Stable
from play_cli.team.workers import team_of
from play_cli.train.preparing import claimed
from play_core.dexterity import DEXTEROUS_FILE
from play_core.errors import BadInput, Interrupted
from play_learn.curves import draw_lines
from play_learn.dexterous.checkpoint import Card, read_checkpoint
from play_learn.dexterous.training import Learner
from play_nodes.stopping import StopRequest
from play_nodes.terminal import meter
from play_rigs.dexterity.environments import AssembleEnv, PlayEnv
from play_rigs.dexterity.script import scripted_demos

_DEADLINE_S, _LINES = 120.0, 20


def fit(
    card: Card,
    origin: Path | None,
    out: Path,
    workers: int | None = 1,
    address: str | None = None,
    stopping: StopRequest | None = None,
    kept: Collection[int] = (),
) -> Card:
    """It resumes. At the start, and at each of the steps that are `kept`, a copy goes into `out/STEP`.

    Raises BadInput.
    """
    settings, file = card.settings, out / DEXTEROUS_FILE
    make: Callable[[], Any] = partial(PlayEnv, settings, card.hand)
    if card.task != "play":
        make = partial(AssembleEnv, card.task, card.is_shaped, settings=settings, hand=card.hand)
    with claimed(out, DEXTEROUS_FILE), meter() as shown, ExitStack() as stack:
        if file.exists():
            before, tensors = read_checkpoint(out)
            before.require_hand(card.hand, out)
            if different := before.differs_from(card):
                raise BadInput(f"{out}: was begun with {different}; give the same, or another --out")
            card = card.model_copy(update={"curve": before.curve, "demo_steps": before.demo_steps})
        if workers == 1 and not address:
            environments: VecEnv = DummyVecEnv([make] * settings.environments)
        else:
            team = stack.enter_context(team_of(workers, address, _DEADLINE_S, stopping or bool))
            environments = Stable(team, make, card.hand, settings.environments, card.seed + card.step)
        learner = Learner(environments, card, out)
        if file.exists():
            learner.take(tensors, out, resumes=True)
        else:
            if origin:
                learner.take(read_checkpoint(origin)[1], origin, resumes=False)
            if card.demos:
                shown.status("imitating scripted demos")
                learner.imitate(*scripted_demos(make(), card.demos, np.random.default_rng(card.seed)))
            for folder in (*[out / "0"] * bool(kept), out):
                learner.save(folder)

        def on_rollout(now: Card) -> None:
            last, before_step = now.curve[-1], now.curve[-2].step if now.curve[1:] else 0
            for step in (step for step in kept if before_step < step <= last.step):
                learner.save(out / str(step))
            told = f"{last.success:.2f} of the episodes succeed"
            if card.task == "play":
                told = f"{last.success:.1f} goals an episode, within {1000 * last.tolerance_m:.1f} mm"
            shown.count(last.step, card.steps)
            shown.status(told)
            if last.step * _LINES // card.steps > before_step * _LINES // card.steps:
                shown.say(f"step {last.step} of {max(card.steps, last.step)}: {told}")
            if stopping:
                stopping.defer()
                if stopping():
                    raise Interrupted

        learner.run(on_rollout)
        if curve := learner.card.curve:
            lines = {"Success, while exploring": [(one.step, one.success) for one in curve]}
            if card.task == "play":
                lines = {
                    "Goals an episode": lines.popitem()[1],
                    "Tolerance, in cm": [(one.step, 100 * one.tolerance_m) for one in curve],
                }
            draw_lines(out / "curve.png", lines, xlabel="Step")
    return learner.card

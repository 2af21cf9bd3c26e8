"""From episodes to a checkpoint, with progress shown. `train policy` and `bench learn` share it."""

import math
import time
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from play_cli.train.preparing import claimed, study_all
from play_core.demos.task import read_tasks
from play_core.errors import Interrupted
from play_core.perception.backbone import choose_device
from play_core.settings import LearningSettings, Settings
from play_learn.policy.episodes import EpisodeSource
from play_learn.policy.examples import Examples
from play_learn.policy.lessons import Senses, is_studied, lesson_of
from play_nodes.stopping import StopRequest
from play_nodes.terminal import Meter, meter

_LINES = 10


def fit(
    sources: Sequence[EpisodeSource],
    senses: Senses,
    learning: LearningSettings,
    out: Path,
    workers: int | None = None,
    only: Collection[str] = (),
    stopping: StopRequest | None = None,
) -> dict[str, Any]:
    """Returns what `train policy --json` prints. Raises BadInput."""
    from play_learn.policy.checkpoint import TRAINING_FILE
    from play_learn.policy.training import train

    began_s = time.monotonic()
    if senses.tasks:
        read_tasks(senses.tasks)
    device = choose_device(senses.perception.device)
    with claimed(out, TRAINING_FILE), meter() as shown:
        left_out = study_lessons(sources, senses, workers, shown)
        lessons = (lesson_of(senses, source) for source in sources if source not in left_out)
        examples = Examples((one for one in lessons if one.task in (only or [one.task])), learning.failures)
        out.mkdir(parents=True, exist_ok=True)

        def on_step(step: int, loss: float) -> None:
            report_step(shown, stopping, f"training on {device.type}", step, learning.steps, loss)

        step, loss, held_out = train(examples, examples.card(learning), out, device, on_step)[-1]
    return {
        "out": str(out),
        "step": int(step),
        "loss": loss,
        "held_out_loss": None if math.isnan(held_out) else held_out,
        "episodes": examples.episodes,
        "failures": examples.failures,
        "relabelled": examples.relabelled,
        "tasks": list(examples.tasks),
        "left_out": list(left_out.values()),
        "device": device.type,
        "seconds": round(time.monotonic() - began_s, 1),
    }


def senses_of(tasks: Path | None, settings: Settings, empty_width_m: float) -> Senses:
    size = settings.learning.picture_size if settings.learning.encoder == "images" else None
    return Senses(tasks, settings.perception, size, empty_width_m)


def study_lessons(
    sources: Sequence[EpisodeSource], senses: Senses, workers: int | None, shown: Meter
) -> dict[EpisodeSource, str]:
    return study_all(sources, partial(lesson_of, senses), partial(is_studied, senses), workers, shown)


def report_step(
    shown: Meter, stopping: StopRequest | None, doing: str, step: int, steps: int, loss: float
) -> None:
    """Raises Interrupted once `stopping`, so that a trainer saves its work."""
    if stopping:
        stopping.defer()
        if stopping():
            raise Interrupted
    shown.count(step, steps)
    shown.status(f"{doing}, loss {loss:.4f}")
    if step % max(steps // _LINES, 1) == 0:
        shown.say(f"{doing}, step {step} of {steps}: loss {loss:.4f}")

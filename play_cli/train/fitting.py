"""From episodes to a checkpoint, with progress shown. `train policy` and `bench learn` share it."""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from play_core.demos.task import read_tasks
from play_core.errors import BadInput, Interrupted
from play_core.perception.backbone import choose_device
from play_core.settings import LearningSettings, Settings
from play_learn.policy.episodes import EpisodeSource
from play_learn.policy.examples import Examples
from play_learn.policy.lessons import Senses, is_studied, lesson_of, study
from play_nodes.graph import claim_folder
from play_nodes.stopping import StopRequest
from play_nodes.terminal import Meter, meter, say_left_out
from play_rigs.workers import core_count, worker_pool

_LINES = 10
# Starting a worker takes as long as this many episodes.
_EPISODES_A_WORKER = 12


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
    if (
        out.exists()
        and not (out / TRAINING_FILE).exists()
        and any(not one.name.startswith(".") for one in out.iterdir())
    ):
        raise BadInput(f"{out}: holds other files and no {TRAINING_FILE} to resume; choose another --out")
    if senses.tasks:
        read_tasks(senses.tasks)
    device = choose_device(senses.perception.device)
    with ExitStack() as stack:
        try:
            stack.enter_context(claim_folder(out))
        except ValueError:
            raise BadInput(f"{out}: another command is writing here; choose another --out") from None
        shown = stack.enter_context(meter())
        left_out = study_all(sources, senses, workers, shown)
        lessons = (lesson_of(senses, source) for source in sources if source not in left_out)
        examples = Examples((one for one in lessons if one.task in (only or [one.task])), learning.failures)
        out.mkdir(parents=True, exist_ok=True)

        def on_step(step: int, loss: float) -> None:
            if stopping:
                stopping.defer()
                if stopping():
                    raise Interrupted
            shown.count(step, learning.steps)
            shown.status(f"training on {device.type}, loss {loss:.4f}")
            if step % max(learning.steps // _LINES, 1) == 0:
                shown.say(f"step {step} of {learning.steps}: loss {loss:.4f}")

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


def study_all(
    sources: Sequence[EpisodeSource], senses: Senses, workers: int | None, shown: Meter
) -> dict[EpisodeSource, str]:
    """Put each one's lesson in the cache. Returns the reason for each that has none, unless all lack one."""
    missing = [source for source in sources if not is_studied(senses, source)]
    left_out: dict[EpisodeSource, str] = {}
    shown.status("studying the episodes")
    if missing:
        shown.say(f"Studying {len(missing)} episodes. They are kept for next time.")
    count = min(workers or core_count(), len(missing) // _EPISODES_A_WORKER)
    with ExitStack() as stack:
        work = partial(study, senses)
        reasons: Iterator[str] = (stack.enter_context(worker_pool(count)).map if count > 1 else map)(
            work, missing
        )
        for done, (source, reason) in enumerate(zip(missing, reasons, strict=True), 1):
            shown.count(done, len(missing))
            left_out |= {source: reason} if reason else {}
    if len(left_out) == len(sources):
        raise BadInput(next(iter(left_out.values()), "there is no episode to train on"))
    say_left_out(list(left_out.values()))
    return left_out

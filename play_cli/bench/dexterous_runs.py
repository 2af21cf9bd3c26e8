"""The trainings and trials of the dexterous benchmarks. Each is a job for one core, and resumes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from play_cli.bench.stages import LONGEST_TRAINING_S, Record, run_stage, stage_key
from play_cli.dexterous.fitting import fit
from play_cli.dexterous.setting import settings_for
from play_cli.dexterous.trials import Trials
from play_core.dexterity import Assembly
from play_core.dexterity.hand import Hand
from play_core.dexterity.settings import DexterousSettings
from play_core.resources import cache_dir
from play_learn.dexterous.checkpoint import Card, digest_of_weights, read_checkpoint
from play_learn.dexterous.training import ROLLOUT
from play_rigs.assets.cache import digest_of

_TRIALS, _QUICK_TRIALS = 50, 2
_KEPT = sorted({ROLLOUT * round(2 ** (half / 2)) for half in range(24)})
_SOURCES = (
    "play_core.dexterity",
    "play_rigs.dexterity",
    "play_learn.dexterous",
    "play_cli.dexterous",
    __name__,
)


class Run(NamedTuple):
    """`changes` are to the settings."""

    task: Literal["play"] | Assembly
    origin: "Run | None" = None
    changes: tuple[tuple[str, Any], ...] = ()
    is_shaped: bool = False
    demos: int = 0


@dataclass(frozen=True)
class School:
    folder: Path
    settings: DexterousSettings
    hand: Hand
    seed: int
    trials: int
    workers: int | None

    @staticmethod
    def of(name: str, seed: int, quick: bool, workers: int | None, config: Path | None) -> "School":
        flags = {"play_steps": ROLLOUT, "assemble_steps": ROLLOUT, "environments": 8} if quick else {}
        settings, hand = settings_for(config, flags)
        key = stage_key(seed, [name, settings.model_dump_json(), hand.model_dump_json()], _SOURCES)
        folder = cache_dir() / "bench" / "dexterous_models" / key
        return School(folder, settings, hand, seed, _QUICK_TRIALS if quick else _TRIALS, workers)

    def train(self, runs: Sequence[Run]) -> None:
        run_stage("dexterous_training", None, self._train, runs, self.workers, deadline_s=LONGEST_TRAINING_S)

    def examine(self, runs: Sequence[Run], scripted: Sequence[Assembly]) -> dict[Any, dict[int, list[bool]]]:
        """For each run, the outcomes after each number of steps. Those of the script are under its task."""
        jobs: list[tuple[Any, int]] = [(task, 0) for task in scripted]
        for run in runs:
            last = read_checkpoint(self._folder_of(run))[0].step
            jobs += [(run, step) for step in sorted({0, *(step for step in _KEPT if step < last), last})]
        outcomes = dict[Any, dict[int, list[bool]]]()
        records = run_stage("dexterous_trials", self.folder.name, self._try, jobs, self.workers)
        for (who, step), record in zip(jobs, records, strict=True):
            outcomes.setdefault(who, {})[step] = record["outcomes"]
        return outcomes

    def _folder_of(self, run: Run) -> Path:
        return self.folder / f"{run.task}_{digest_of(repr(run))[:6]}"

    def _train(self, run: Run) -> Record:
        origin = self._folder_of(run.origin) if run.origin else None
        card = Card(
            task=run.task, settings=self.settings.model_copy(update=dict(run.changes)), hand=self.hand,
            seed=self.seed, origin=digest_of_weights(read_checkpoint(origin)[1]) if origin else "",
            is_shaped=run.is_shaped, demos=run.demos,
        )  # fmt: skip
        return {
            "step": fit(card, origin, self._folder_of(run), kept=() if run.task == "play" else _KEPT).step
        }

    def _try(self, job: tuple[Any, int]) -> Record:
        (who, step), checkpoint = job, None
        if isinstance(who, Run):
            folder = self._folder_of(who)
            checkpoint, who = folder / str(step) if (folder / str(step)).exists() else folder, who.task
        return {"outcomes": Trials(checkpoint, who, self.settings, self.hand, self.seed, self.trials).run()}

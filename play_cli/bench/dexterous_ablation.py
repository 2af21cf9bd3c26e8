"""`bench dexterous_ablation`: which matters most in play, its objects, its goals or its precision."""

from pathlib import Path
from typing import Any

import numpy as np

from play_cli.bench.dexterous_runs import Run, School
from play_cli.bench.stages import clocked, minutes_in
from play_cli.rates import rate_figures
from play_core.dexterity import ASSEMBLIES
from play_core.dexterity.goals import LOOSEST_M

_SHARE = 0.25
_CHANGES = {
    "whole": (),
    "one_object": (("objects", "one"),),
    "one_goal": (("goals", "one"),),
    "loose": (("tolerance_m", LOOSEST_M),),
}


def measure(seed: int, quick: bool, workers: int | None = None, config: Path | None = None) -> dict[str, Any]:
    """`_mean` is over all of the copies that were kept during fine-tuning, and so is the less noisy."""
    school = School.of("dexterous_ablation", seed, quick, workers, config)
    shorter = tuple(
        (name, round(_SHARE * getattr(school.settings, name))) for name in ("play_steps", "assemble_steps")
    )
    plays = {name: Run("play", changes=(*shorter, *own)) for name, own in _CHANGES.items()}
    tuned = {
        f"{name}_{task}": Run(task, play, shorter)
        for name, play in plays.items()
        for task in ASSEMBLIES[: 2 - quick]
    }
    with clocked(school.folder):
        school.train([*plays.values()])
        school.train([*tuned.values()])
        outcomes = school.examine([*tuned.values()], ())
    figures = dict[str, Any]()
    for name, run in tuned.items():
        own = outcomes[run]
        figures |= rate_figures(name, own[max(own)])
        figures |= {
            f"{name}_play_alone": float(np.mean(own[0])),
            f"{name}_mean": float(np.mean([*own.values()])),
        }
    return figures | {"minutes": minutes_in(school.folder), "models": str(school.folder)}

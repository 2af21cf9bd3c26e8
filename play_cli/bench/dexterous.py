"""`bench dexterous`: assembly after play, against learning it from scratch and against a script."""

from pathlib import Path
from typing import Any

import numpy as np

from play_cli.bench.dexterous_runs import Run, School
from play_cli.bench.stages import clocked, minutes_in
from play_cli.rates import rate_figures
from play_core.dexterity import ASSEMBLIES
from play_learn.curves import draw_lines

_LEVELS, _SCRATCH_SHARE, _DEMOS = (0.6, 0.8), 3, (1, 3, 10, 30)


def measure(seed: int, quick: bool, workers: int | None = None, config: Path | None = None) -> dict[str, Any]:
    school = School.of("dexterous", seed, quick, workers, config)
    tasks, counts = (ASSEMBLIES[:1], _DEMOS[:1]) if quick else (ASSEMBLIES, _DEMOS)
    longer = (("assemble_steps", school.settings.assemble_steps * (1 if quick else _SCRATCH_SHARE)),)
    play, no_more = Run("play"), (("assemble_steps", 0),)
    scratch = {task: Run(task, changes=longer, is_shaped=True) for task in tasks}
    tuned = {task: Run(task, play) for task in tasks}
    imitating = {
        (task, bool(origin), count): Run(task, origin, no_more, demos=count)
        for task in tasks
        for origin in (None, play)
        for count in counts
    }
    figures, lines, ratios = dict[str, Any](), {}, []
    with clocked(school.folder):
        school.train([play, *scratch.values()])
        school.train([*tuned.values(), *imitating.values()])
        outcomes = school.examine([*tuned.values(), *scratch.values(), *imitating.values()], tasks)
    for task in tasks:
        after, before = outcomes[tuned[task]], outcomes[scratch[task]]
        figures |= rate_figures(f"{task}_success", after[max(after)])
        figures |= rate_figures(f"{task}_scripted", outcomes[task][0])
        figures |= rate_figures(f"{task}_play_alone", after[0])
        figures |= rate_figures(f"{task}_scratch", before[max(before)])
        curves = [{step: sum(own) / len(own) for step, own in one.items()} for one in (after, before)]
        ratios.append(efficiency(*curves))
        figures[f"{task}_efficiency"] = ratios[-1]
        figures[f"{task}_from_demos"] = {
            name: {
                count: sum(own := outcomes[imitating[task, has_played, count]][0]) / len(own)
                for count in counts
            }
            for name, has_played in (("play", True), ("scratch", False))
        }
        for name, curve in zip(("after play", "from scratch"), curves, strict=True):
            lines[f"{task.capitalize()}, {name}"] = [point for point in curve.items() if point[0]]
    draw_lines(
        school.folder / "curves.png", lines, xlabel="Steps at the task", xscale="log", ylabel="Success"
    )
    least = min(ratios, key=lambda one: one["ratio"])
    return figures | {
        "data_efficiency": least["ratio"],
        "data_efficiency_is_lower_bound": least["is_lower_bound"],
        "curves": lines,
        "minutes": minutes_in(school.folder),
        "models": str(school.folder),
    }


def efficiency(after_play: dict[int, float], scratch: dict[int, float]) -> dict[str, Any]:
    """The steps until two copies running have the level of success, or the last has.

    If one needs none, or the other never gets there, the first and the last count make it a lower bound.
    """
    level = float(np.clip(after_play[max(after_play)], *_LEVELS))

    def steps_to(curve: dict[int, float]) -> int | None:
        rates = [*curve.values(), 1.0]
        return next((step for row, step in enumerate(curve) if min(rates[row : row + 2]) >= level), None)

    needed, other = steps_to(after_play), steps_to(scratch)
    least = needed or min(step for step in after_play if step)
    ratio = 0.0 if needed is None else round((max(scratch) if other is None else other) / least, 2)
    is_bound = needed is not None and (needed == 0 or other is None)
    return {"ratio": ratio, "level": level, "steps": (needed, other), "is_lower_bound": is_bound}

"""`bench speed`: how long a plan takes, beside the paper's recipe and the bare backbone.

A plan runs from a scene that has not been seen before to the motions that are offered to the gate.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from play_core.demos.demo import Demo, read_demo
from play_core.demos.task import Task
from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_core.perception.backbone import choose_device, model_sources
from play_core.perception.perceiver import Perceiver
from play_core.perception.settings import Recipe
from play_core.sensing import Observation
from play_core.settings import load_settings
from play_core.warping.policy import WarpPolicy
from play_nodes.terminal import meter
from play_rigs.trials.demos import recorded_demo
from play_rigs.trials.world import set_up

_TASK = "pineapple_into_bowl"
_DEMOS, _SCENES, _PAPER_SCENES = 10, 8, 3
_QUICK_DEMOS, _QUICK_SCENES = 2, 1
_COPIES = 10
_BARE_SHAPE = (1, 3, 476, 644)


def measure(seed: int, quick: bool) -> dict[str, Any]:
    with meter() as shown, TemporaryDirectory() as scratch:
        shown.status("recording scripted demos")
        folders = [recorded_demo(_TASK, number) for number in range(_QUICK_DEMOS if quick else _DEMOS)]
        demos = list(map(read_demo, folders))
        copies = [
            replace(demo, folder=copytree(demo.folder, Path(scratch, f"{demo.name}_{copy}")))
            for copy in range(_COPIES)
            for demo in demos
        ]
        # The first scene only warms up: it loads the model, and fills the cache of the demos.
        scenes = []
        for number in range(1 + (_QUICK_SCENES if quick else _SCENES)):
            rig = set_up(_TASK, seed, number).rig
            scenes.append(rig.observe())
        start = rig.state().base_from_tcp
        shown.status("timing plans")
        few, many = _planner(demos, "regions", start), _planner(copies, "regions", start)
        bare = {name: _two_passes(name) for name in ("bfloat16", "float32")}
        timings = _in_turn([few, many, *bare.values()], scenes)
        shown.status("timing the paper's recipe")
        (paper_s,) = _in_turn([_planner(demos, "paper", start)], scenes[: 1 + _PAPER_SCENES])
    plan_s, many_s, bfloat16_s, float32_s = timings
    return {
        "speedup_over_paper": paper_s / plan_s,
        "plan_over_backbone": plan_s / bfloat16_s,
        "plan_over_fastest_backbone": plan_s / min(bfloat16_s, float32_s),
        "cost_of_100_demos_over_10": many_s / plan_s,
        "demos": len(demos),
        "plan_s": plan_s,
        "plan_from_ten_times_the_demos_s": many_s,
        "paper_plan_s": paper_s,
        "two_bfloat16_passes_s": bfloat16_s,
        "two_float32_passes_s": float32_s,
    }


def _in_turn(works: Sequence[Callable[[Observation], None]], scenes: Sequence[Observation]) -> list[float]:
    """The median time of each, over all scenes but the first. They take turns, so that all share any load."""
    times_s = np.zeros((len(scenes), len(works)))
    for row, scene in enumerate(scenes):
        for column, work in enumerate(works):
            began_s = time.perf_counter()
            work(scene)
            times_s[row, column] = time.perf_counter() - began_s
    return list(map(float, np.median(times_s[1:], axis=0)))


def _planner(demos: Sequence[Demo], recipe: Recipe, start: Array) -> Callable[[Observation], None]:
    tasks = {_TASK: Task(_TASK, "", (), (), {demo.name: demo for demo in demos})}
    policy = WarpPolicy(tasks, Perceiver(tasks, load_settings(recipe=recipe).perception), recipe)

    def plan(scene: Observation) -> None:
        # Fresh views, so that not even their digests have been worked out.
        unseen = replace(scene, views={name: replace(view) for name, view in scene.views.items()})
        proposal = policy.propose(_TASK, list(tasks[_TASK].demos), unseen, start)
        if recipe == "regions" and not proposal.options:
            raise PlayError("a scene was refused, and a refusal's time says nothing of a plan's")

    return plan


def _two_passes(precision: str) -> Callable[[Observation], None]:
    import torch
    import transformers

    device, dtype = choose_device("auto"), getattr(torch, precision)
    model = transformers.AutoModel.from_pretrained(model_sources("dinov2-small")[0], use_safetensors=True)
    model, pixels = model.to(device, dtype).eval(), torch.randn(_BARE_SHAPE).to(device, dtype)

    def run(scene: Observation) -> None:
        with torch.inference_mode():
            for _ in range(2):
                model(pixel_values=pixels).last_hidden_state.cpu()

    return run

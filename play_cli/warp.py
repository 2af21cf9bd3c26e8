"""`warp`: plans one task's motion for a scene, offline."""

import argparse
import json
import sys

from play_core.demos.demo import read_demos
from play_core.demos.task import Task
from play_core.demos.trajectory import write_trajectory
from play_core.demos.views import read_observation
from play_core.errors import BadInput, NoFeasibleDemo
from play_core.perception.perceiver import Perceiver
from play_core.settings import load_settings
from play_core.warping.policy import WarpPolicy


def run(options: argparse.Namespace) -> int:
    settings = load_settings(options.config, options.recipe).perception
    if options.out.is_dir():
        raise BadInput(f"{options.out}: is a folder; give --out a file's name, such as plan.csv")
    demos = {demo.name: demo for demo in read_demos(options.demos)}
    scene = read_observation(options.scene)
    # A bad file should show at once, and not after the backbone has loaded.
    for demo in demos.values():
        demo.first()

    tasks = {"task": Task("task", "", (), (), demos)}
    policy = WarpPolicy(tasks, Perceiver(tasks, settings), settings.recipe)
    plans, rejections = policy.warp_demos("task", list(demos), scene)
    reasons = [f"{demo}: {reason}" for demo, reason in rejections.items()]
    if not plans:
        if options.json:
            print(json.dumps({"demo": None, "rejections": rejections}))
        raise NoFeasibleDemo("\n  ".join([f"no demo fits {options.scene}; no plan was written", *reasons]))

    plan = plans[0]
    try:
        options.out.parent.mkdir(parents=True, exist_ok=True)
        write_trajectory(options.out, plan.trajectory())
    except OSError as error:
        raise BadInput(f"{options.out}: cannot be written: {error.strerror}; choose another --out") from None
    for reason in reasons:
        print(f"passed over {reason}", file=sys.stderr)
    print(f"{options.out}: {plan.demo.name}, its waypoints moved by {plan.displacement_m:.3f} m in all")
    if options.json:
        result = {
            "demo": plan.demo.name,
            "displacement_m": plan.displacement_m,
            "confidence": plan.confidence,
        }
        print(json.dumps({**result, "rejections": rejections}))
    return 0

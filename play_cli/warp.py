"""`warp`: plans one task's motion for a scene, offline."""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from glob import escape
from pathlib import Path

from play_core.demos.contacts import name_of
from play_core.demos.demo import Demo, read_demos
from play_core.demos.task import Task
from play_core.demos.trajectory import write_trajectory
from play_core.demos.views import read_observation
from play_core.errors import BadInput, NoFeasibleDemo
from play_core.perception.perceiver import Perceiver
from play_core.settings import load_settings
from play_core.warping.explanation import explain
from play_core.warping.policy import WarpPolicy


def run(options: argparse.Namespace) -> int:
    settings = load_settings(options.config, options.recipe).perception.with_backbone(options.backbone)
    if options.out.is_dir():
        raise BadInput(f"{options.out}: is a folder; give --out a file's name, such as plan.csv")
    if options.explain and (options.explain.is_dir() or options.explain.suffix.lower() != ".png"):
        raise BadInput(f"{options.explain}: give --explain the name of a PNG file, such as plan.png")
    demos = {demo.name: demo for demo in read_demos(options.demos)}
    scene = read_observation(options.scene)
    for flag, path in (("--out", options.out), ("--explain", options.explain)):
        if path and _is_input(path, [options.scene, *(demo.folder for demo in demos.values())]):
            raise BadInput(f"{path}: is a part of the demos or the scene; choose another {flag}")
    # A bad file should show at once, and not after the backbone has loaded.
    with ThreadPoolExecutor() as pool:
        for _ in pool.map(Demo.first, demos.values()):
            pass

    tasks = {"task": Task("task", "", (), (), demos)}
    policy = WarpPolicy(tasks, Perceiver(tasks, settings), settings.recipe)
    plans, rejections = policy.warp_demos("task", list(demos), scene)
    reasons = [f"{demo}: {reason}" for demo, reason in rejections.items()]
    if options.explain:
        _write(options.explain, "--explain", explain(scene, plans, rejections).save)
    if not plans:
        if options.json:
            print(json.dumps({"demo": None, "rejections": rejections}))
        raise NoFeasibleDemo("\n  ".join([f"no demo fits {options.scene}; no plan was written", *reasons]))

    plan = plans[0]
    _write(options.out, "--out", lambda path: write_trajectory(path, plan.trajectory()))
    for reason in reasons:
        print(f"rejected {reason}", file=sys.stderr)
    stand_ins = [name_of(plan.contacts, n) for n, anchor in enumerate(plan.anchors) if anchor.is_stand_in]
    print(
        f"{options.out}: {plan.demo.name}, its waypoints moved by {plan.displacement_m:.3f} m in all, "
        f"with confidence {plan.confidence:.2f}",
        *(f"another object stands in for the {name}" for name in stand_ins),
        sep="; ",
    )
    if options.json:
        result = {
            "demo": plan.demo.name,
            "displacement_m": plan.displacement_m,
            "confidence": plan.confidence,
            "stand_ins": stand_ins,
        }
        print(json.dumps({**result, "rejections": rejections}))
    return 0


def _is_input(path: Path, folders: list[Path]) -> bool:
    """Whether it is a demo's trajectory, or is named for a camera and so would be read as that."""
    folder, name = path.resolve().parent, path.resolve().name
    is_cameras = path.suffix.lower() != ".csv" and any(folder.glob(f"{escape(name.split('.')[0])}.y*ml"))
    return (name.lower() == "trajectory.csv" or is_cameras) and folder in map(Path.resolve, folders)


def _write(path: Path, flag: str, write: Callable[[Path], None]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path)
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}; choose another {flag}") from None

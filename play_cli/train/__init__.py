"""`train`: learns from what play has recorded."""

import argparse
import importlib
from typing import Any

from play_cli.arguments import add_bags, add_json, add_workers, count, folder, path, seed, whole
from play_cli.hints import add_hints
from play_core.dexterity import ASSEMBLIES
from play_nodes.graph import ARGUMENTS

SUMMARY = "train a policy, a world model or a dexterous hand, or improve a policy inside a world model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(dest="model", required=True, metavar="MODEL")

    def model(name: str, summary: str, out: str) -> argparse.ArgumentParser:
        one = _training(models, name, summary, out)
        one.add_argument(
            "--workers", type=count, metavar="N", help="processes for the episodes; by default one a core"
        )
        return one

    policy = model("policy", "train a Diffusion Policy on sessions, LeRobot data sets or demos", "policy")
    world = model(
        "world", "train a world model on sessions, LeRobot data sets or Ctrl-World's episodes", "world"
    )
    for one, others in ((policy, "a folder of tasks"), (world, "a folder of Ctrl-World's episodes")):
        add = one.add_argument
        add("data", type=path, nargs="+", metavar="DIR", help=f"a session, a LeRobot data set or {others}")
        add("--steps", type=count, metavar="N", help="train until the checkpoint has had this many")
        add("--episodes", type=count, metavar="N", help="take only the first N")
        add("--successes-only", action="store_true", help="learn nothing from failures")
        add(
            "--tasks",
            type=path,
            metavar="DIR",
            help="the demos that say what the things are; by default a session's",
        )
        add("--config", type=path, metavar="FILE", help=ARGUMENTS["config"])
        add_bags(one)
        add_hints(one)
    add = policy.add_argument
    add("--encoder", choices=("keypoints", "images"), help="keypoints by default")
    add("--task", action="append", default=[], metavar="NAME", help="learn only this task; may be repeated")
    add = world.add_argument
    add("--preset", choices=("small", "svd"), default="small", help="svd fine-tunes Stable Video Diffusion")
    add("--uniform", action="store_true", help="draw all clips alike, with no curriculum")

    add = model(
        "rl", "improve a policy by reinforcement learning inside a world model", "improved"
    ).add_argument
    add("policy", type=path, metavar="CHECKPOINT", help="as `train policy` has written it")
    add("--world", type=path, required=True, metavar="CHECKPOINT", help="as `train world` has written it")
    add("--rounds", type=count, default=6, metavar="N", help="of imagined trials and training; 6 by default")
    add("--trials", type=count, default=20, metavar="N", help="of each task in a round; 20 by default")
    add("--steps", type=count, default=3000, metavar="N", help="of training in a round; 3000 by default")
    add("--rig", metavar="RIG", help="whose arm and safety limits to imagine; mujoco by default")
    summary = "train a multi-fingered hand, first in play and then at an assembly"
    _add_dexterous(models.add_parser("dexterous", help=summary, description=summary))


def _add_dexterous(parser: argparse.ArgumentParser) -> None:
    stages = parser.add_subparsers(dest="stage", required=True, metavar="STAGE")
    play = _training(stages, "play", "bring things of many shapes to random poses", "dexterous_play")
    assemble = _training(stages, "assemble", "fine-tune on an assembly", "dexterous_assembly")
    for one, steps in ((play, count), (assemble, whole)):
        add = one.add_argument
        add("--steps", type=steps, metavar="N", help="train until the checkpoint has had this many")
        add("--hand", metavar="HAND", help="allegro, or a file like config/hands/allegro.yaml")
        add("--config", type=path, metavar="FILE", help="settings with a `dexterous` section")
        add_workers(one, "processes for the simulators; by default one a core")
    add("--task", choices=ASSEMBLIES, default="peg", help="peg by default")
    add("--from", type=path, dest="origin", metavar="CHECKPOINT", help="of play; without it, from scratch")
    add("--demos", type=count, default=0, metavar="N", help="first imitate this many scripted demos")
    add("--shaped", action="store_true", help="add play's dense reward and its easy starts")
    add("--clearance", type=float, metavar="M", help="between the diameters, in metres; 0.001 by default")


def _training(choices: Any, name: str, summary: str, out: str) -> argparse.ArgumentParser:
    one: argparse.ArgumentParser = choices.add_parser(
        name, help=summary, description=summary, allow_abbrev=False
    )
    told = f"the checkpoint, which is resumed if it exists; ./{out} by default"
    one.add_argument("--out", type=folder, default=out, metavar="DIR", help=told)
    one.add_argument("--seed", type=seed, metavar="S", help="0 by default")
    add_json(one)
    return one


def run(options: argparse.Namespace) -> int:
    code: int = importlib.import_module(f"{__name__}.{options.model}").run(options)
    return code

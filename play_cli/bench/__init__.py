"""`bench`: measures. Each benchmark is a module with `measure(seed, quick)`, which returns its figures."""

import argparse
import importlib
import json

from play_cli.arguments import add_json
from play_core.errors import BadInput

SUMMARY = "measure one part of the project"
_NAMES = ("calibration", "doctor", "franka", "policy", "robosuite", "speed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=_NAMES, metavar="NAME", help=", ".join(_NAMES))
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="0 by default")
    parser.add_argument("--quick", action="store_true", help="a smoke run of about a minute")
    add_json(parser)


def run(options: argparse.Namespace) -> int:
    if options.seed < 0:
        raise BadInput("--seed: must be 0 or more")
    figures = importlib.import_module(f"{__name__}.{options.name}").measure(options.seed, options.quick)
    if options.json:
        print(json.dumps(figures))
    else:
        for key, value in figures.items():
            print(f"{key}: {value:.4g}" if isinstance(value, float) else f"{key}: {value}")
    return 0

"""Argument types that several commands share."""

import argparse
from pathlib import Path


def path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("is empty")
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise argparse.ArgumentTypeError(f"{text}: there is no such home folder") from None


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="end the output with one line of JSON")

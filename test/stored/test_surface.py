"""Programs are written against these names, so none that `surface.txt` lists may go. Add new ones to it."""

import argparse
import re
from pathlib import Path

from play_cli.main import build_parser
from play_core.files import read_yaml
from play_nodes import graph, names

PROJECT = Path(__file__).parents[2]


def flags_of(parser):
    for action in parser._actions:
        yield from (f"{parser.prog} {flag}" for flag in action.option_strings if flag not in ("-h", "--help"))
        for command in action.choices.values() if isinstance(action, argparse._SubParsersAction) else ():
            yield from (command.prog, *flags_of(command))


def keys_of(content, prefix):
    for key, value in content.items():
        yield from keys_of(value, f"{prefix}{key}.") if value and isinstance(value, dict) else [prefix + key]


def fields_of(file):
    for number, part in enumerate(file.read_text().split("\n---\n")):
        for line in filter(None, (line.partition("#")[0].split() for line in part.splitlines())):
            yield f"{file.name} {number}: {' '.join(line)}"


def surface():
    yield from flags_of(build_parser())
    yield from (f"play.launch.py {name}:=" for name in graph.ARGUMENTS | graph.SKILLS | graph.VIEWERS)
    yield from (f"{one[0]} {one[1].__name__}" for one in vars(names).values() if isinstance(one, names.Name))
    for file in ("play.yaml", "safety.yaml"):
        yield from keys_of(read_yaml(PROJECT / "config" / file), f"{file} ")
    for kind in ("msg", "srv", "action"):
        for file in sorted(PROJECT.glob(f"{kind}/*.{kind}")):
            yield from fields_of(file)


def test_no_name_has_gone_and_each_new_one_is_listed():
    listed = set(Path(__file__).with_name("surface.txt").read_text().splitlines())
    assert set(surface()) == listed


def test_the_docs_name_every_flag_and_every_ros_name():
    docs = "".join(file.read_text() for file in PROJECT.glob("docs/*.md"))
    wanted = {word for line in surface() for word in line.split() if word.startswith(("--", "/"))}
    assert {word for word in wanted if not re.search(rf"{word}(?![\w-])", docs)} == set()

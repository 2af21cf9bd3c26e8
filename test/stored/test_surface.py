"""Programs are written against these names, so none that `surface.txt` lists may go. Add new ones to it."""

import argparse
import re
from pathlib import Path

from pydantic import TypeAdapter

from play_cli.main import build_parser
from play_core.files import read_yaml
from play_core.store.topics import recorded_topics
from play_nodes import graph, names
from play_nodes.dexterous import topics
from play_nodes.outside import switches
from play_rigs.rig_file import RigFile
from play_rigs.robot import Robot
from play_rigs.scene import Scene

PROJECT = Path(__file__).parents[2]


def flags_of(parser):
    for action in parser._actions:
        yield from (f"{parser.prog} {flag}" for flag in action.option_strings if flag not in ("-h", "--help"))
        if action.choices and not isinstance(action, argparse._SubParsersAction):
            yield from (f"{parser.prog} {action.dest}={choice}" for choice in action.choices)
        for command in action.choices.values() if isinstance(action, argparse._SubParsersAction) else ():
            yield from (command.prog, *flags_of(command))


def keys_of(content, prefix):
    for key, value in content.items():
        yield from keys_of(value, f"{prefix}{key}.") if value and isinstance(value, dict) else [prefix + key]


def settings_of(schema, definitions, path=()):
    """Each key by its place in the file. `*` is any entry of a list, or any name of the user's."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for key, inner in schema.get("properties", {}).items():
        yield ".".join((*path, key))
        yield from settings_of(inner, definitions, (*path, key))
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from settings_of(choice, definitions, path)
    entries = schema.get("items"), schema.get("additionalProperties")
    for entry in (*entries, *schema.get("patternProperties", {}).values()):
        if isinstance(entry, dict):
            yield from settings_of(entry, definitions, (*path, "*"))


def fields_of(file):
    for number, part in enumerate(file.read_text().split("\n---\n")):
        for line in filter(None, (line.partition("#")[0].split() for line in part.splitlines())):
            yield f"{file.name} {number}: {' '.join(line)}"


def surface():
    yield from flags_of(build_parser())
    yield from (f"play.launch.py {name}:=" for name in graph.ARGUMENTS | graph.SKILLS | graph.VIEWERS)
    yield from (f"dexterous.launch.py {name}:=" for name in ("policy", *graph.DEXTEROUS))
    yield from (f"{one[0]} {one[1].__name__}" for one in vars(names).values() if isinstance(one, names.Name))
    yield from (f"{one.name} {one.type}" for one in recorded_topics(["NAME"], streams_depth=True))
    yield from (f"{name} Trigger" for name in (switches.ENABLE, switches.STOP))
    for kind, name in (topics.JOINTS, topics.TARGETS, topics.PART, topics.SEAT):
        yield f"{name} {kind.__name__}"
    for name, model in {"rig file": RigFile, "robot file": Robot, "scene file": Scene}.items():
        schema = TypeAdapter(model).json_schema()
        yield from (f"{name}: {key}" for key in settings_of(schema, schema["$defs"]))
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

"""The task folder: `task.yaml` and `demos/`."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field

from play_core.demos.demo import Demo, read_demos
from play_core.demos.promoted import PromotedDemos
from play_core.errors import BadInput
from play_core.facts import Fact
from play_core.files import Section, list_folder, load_yaml, write_atomically

TASK_FILE = "task.yaml"


def _as_facts(value: Any) -> list[Fact]:
    """Accept a list of facts, one bare fact, or nothing."""
    items = [] if value is None else value
    if isinstance(items, list) and items and not any(isinstance(item, list | dict) for item in items):
        items = [items]
    if not isinstance(items, list) or not all(_is_pair(item) for item in items):
        raise ValueError("write each fact as [object, place], as in [[cup, table]]")
    facts = [Fact(str(thing).strip(), str(place).strip()) for thing, place in items]
    for fact in facts:
        if fact.thing == fact.place or any(other.thing == fact.thing and other != fact for other in facts):
            raise ValueError(f"{fact.thing} must be in one place, and not in itself")
    return facts


def _is_pair(item: Any) -> bool:
    return (
        isinstance(item, list)
        and len(item) == 2
        and all(isinstance(name, str | int | float) and str(name).strip() for name in item)
    )


_Facts = Annotated[tuple[Fact, ...], BeforeValidator(_as_facts)]


class TaskFile(Section):
    version: Literal[1] = 1
    instruction: str = Field(min_length=1)
    needs: _Facts
    gives: Annotated[_Facts, Field(min_length=1)]


@dataclass(frozen=True, eq=False)
class Task:
    """Something to practise. It can start when `needs` hold, and has succeeded when `gives` do.

    `promoted` are demos that play has made of its own attempts. They are warped, and teach nothing else.
    """

    name: str
    instruction: str
    needs: tuple[Fact, ...]
    gives: tuple[Fact, ...]
    demos: Mapping[str, Demo]
    promoted: Mapping[str, Demo] = field(default_factory=dict)


Tasks = Mapping[str, Task]


def find_task(tasks: Tasks, name: str) -> Task:
    if name not in tasks:
        raise BadInput(f"no task is called {name!r}; choose from {', '.join(tasks)}")
    return tasks[name]


def find_demo(tasks: Tasks, task: str, name: str) -> Demo:
    found = find_task(tasks, task)
    for demos in (found.demos, found.promoted):
        if name in demos:
            return demos[name]
    raise BadInput(f"{task} has no demo called {name!r}; choose from {', '.join(found.demos)}")


def widest_opening_m(tasks: Tasks) -> float:
    """How far the gripper opens, by what the demos show."""
    return max(demo.opening_m for task in tasks.values() for demo in task.demos.values())


def read_task(folder: Path) -> Task:
    content = load_yaml(TaskFile, folder / TASK_FILE)
    demos = {demo.name: demo for demo in read_demos(folder / "demos")}
    return Task(folder.name, content.instruction.strip(), content.needs, content.gives, demos)


def task_folders(folder: Path) -> list[Path]:
    """Those in a folder of task folders, or that folder itself if it is one."""
    if (folder / TASK_FILE).exists():
        return [folder.resolve()]
    if not (folders := [path for path in list_folder(folder) if _is_meant_as_task(path)]):
        raise BadInput(f"{folder}: holds no task; each is a folder with {TASK_FILE} and demos/")
    return folders


def read_tasks(folder: Path) -> dict[str, Task]:
    """Reads no image."""
    return {path.name: read_task(path) for path in task_folders(folder)}


def with_promoted(tasks: Tasks, folder: Path) -> dict[str, Task]:
    return {name: replace(task, promoted=PromotedDemos(folder / name)) for name, task in tasks.items()}


def _is_meant_as_task(folder: Path) -> bool:
    """Tell a task, even one that lacks a part, from a folder of notes or of sessions."""
    return (folder / TASK_FILE).exists() or (folder / "demos").exists()


def check_views(tasks: Tasks) -> None:
    """Read every demo's views once, so that a bad file stops play before it starts and not overnight."""

    def shows_depth(demo: Demo) -> bool:
        first, final = demo.first(), demo.final()
        return first.has_depth and final.has_depth

    with ThreadPoolExecutor(max_workers=4) as pool:
        for task in tasks.values():
            if not any(list(pool.map(shows_depth, task.demos.values()))):
                raise BadInput(
                    f"{next(iter(task.demos.values())).folder}: lacks NAME.depth.png, here or in final/; "
                    "play needs depth in at least one demo of each task"
                )


def write_task(folder: Path, instruction: str, needs: Iterable[Fact], gives: Iterable[Fact]) -> None:
    content = {
        "version": 1,
        "instruction": instruction,
        "needs": [list(fact) for fact in needs],
        "gives": [list(fact) for fact in gives],
    }
    folder.mkdir(parents=True, exist_ok=True)
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, allow_unicode=True)
    write_atomically(folder / TASK_FILE, text)

"""Puts the page together. It is one file, and asks the network for nothing."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from play_core.demos.task import Tasks, read_tasks, with_promoted
from play_core.errors import BadInput
from play_core.geometry.poses import Array, position_of
from play_core.page import charts
from play_core.page.glimpses import Glimpse, glimpse_of, heights_px
from play_core.play.attempt import Attempt, Result
from play_core.play.choice import rank_demos
from play_core.staging import staged
from play_core.store.database import Row
from play_core.store.report import summarise
from play_core.store.selection import BagFinder
from play_core.store.session import Session

_THREADS, _MOST_CAUSES = 4, 30


def write_page(
    session: Session, finder: BagFinder, path: Path, on_progress: Callable[[int], None] = lambda done: None
) -> None:
    """Raises BadInput."""
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"--html: {path}: name a file that ends in .html")
    told, rows = session.read(), session.database.rows()
    attempts, bags = [row.attempt for row in rows], [one.bag for one in finder.recorded(session)]
    heights = heights_px([attempt.result == Result.SUCCESS for attempt in attempts])
    glimpses: list[Glimpse] = []
    with ThreadPoolExecutor(_THREADS) as pool:
        for glimpse in pool.map(glimpse_of, bags, heights):
            glimpses.append(glimpse)
            on_progress(len(glimpses))
    tasks: Tasks = {}
    # The demos may be on another machine.
    with suppress(BadInput, KeyError):
        tasks = with_promoted(read_tasks(Path(told["tasks_folder"])), session.promoted)
    causes = list(map(cause_of, attempts))
    panels = _panels(attempts, glimpses, tasks)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = templates.get_template("page.html").stream(
        name=session.folder.resolve().name,
        folder=str(session.folder.resolve()),
        is_simulated=bool(told.get("refereed")),
        has_demos=bool(tasks),
        summary=summarise(session, len(rows)),
        charts=[charts.success_chart(attempts), charts.throughput_chart(attempts)] if attempts else [],
        heat_maps=panels and charts.heat_maps(panels),
        rankings=dict(_rankings(attempts, tasks, told.get("settings", {}).get("play", {}))),
        causes=Counter(filter(None, causes)).most_common(_MOST_CAUSES),
        attempts=list(map(_entry, rows, causes)),
        pictures=[
            (attempt.number, one.jpeg) for attempt, one in zip(attempts, glimpses, strict=True) if one.jpeg
        ],
    )
    with staged(path) as draft:
        page.dump(str(draft), "utf-8", "replace")


def cause_of(attempt: Attempt) -> str:
    """Nothing for a success. Figures are left out, so that like failures fall together."""
    if attempt.result == Result.SUCCESS:
        return ""
    if attempt.mishaps and attempt.result != Result.ABORTED:
        text = attempt.mishaps[-1]
    # A model or a person never says the same twice.
    elif attempt.built_in_result == Result.FAILURE == attempt.result:
        text = attempt.built_in_reason
    else:
        text = attempt.reason
    without_figures = re.sub(r"(?<![\w.])-?\d+(\.\d+)?", "…", text.partition(";")[0])
    return f"{attempt.result}: {without_figures:.160}"


def _entry(row: Row, cause: str) -> dict[str, Any]:
    attempt, original = row.attempt, row.original
    return {
        **{name: getattr(attempt, name) for name in ("number", "task", "demo", "result", "reason", "judge")},
        "cause": cause,
        "seconds": round(attempt.robot_seconds, 1),
        "referee": row.true_success,
        "original": original and f"{original.judge or 'the judge'} said {original.result}: {original.reason}",
    }


def _rankings(
    attempts: Sequence[Attempt], tasks: Tasks, settings: Mapping[str, Any]
) -> Iterator[tuple[str, list[Any]]]:
    """Each task's demos in the order in which the bandit would try them, with their successes and tries."""
    results: dict[str, dict[str, list[bool]]] = {
        name: {demo: [] for demo in (*task.demos, *task.promoted)} for name, task in tasks.items()
    }
    for attempt in (one for one in attempts if one.result in (Result.SUCCESS, Result.FAILURE)):
        demos = results.setdefault(attempt.task, {})
        # One that has been withdrawn or deleted will not be tried again.
        if attempt.demo in demos or attempt.task not in tasks:
            demos.setdefault(attempt.demo, []).append(attempt.result == Result.SUCCESS)
    for task, demos in sorted(results.items()):
        order = rank_demos(
            task,
            demos,
            attempts,
            settings.get("exploration", 0.0),
            settings.get("reward_window", len(attempts)),
        )
        yield task, [(demo, sum(demos[demo]), len(demos[demo])) for demo in order]


def _panels(
    attempts: Iterable[Attempt], glimpses: Iterable[Glimpse], tasks: Tasks
) -> dict[str, tuple[Array, Array]]:
    played_m, found = defaultdict(list), {}
    for attempt, glimpse in zip(attempts, glimpses, strict=True):
        if glimpse.spots_m is not None:
            played_m[attempt.task].append(glimpse.spots_m)
    for task in sorted(played_m):
        demos = tasks[task].demos.values() if task in tasks else ()
        shown_m = [position_of(demo.waypoint_poses)[:, :2] for demo in demos if demo.waypoints]
        for title, row in (("first grasp", 0), ("last release", -1)):
            first, second = (
                np.reshape([one[row] for one in spots_m], (-1, 2)) for spots_m in (shown_m, played_m[task])
            )
            found[f"{task}\n{title}"] = first, second
    return found

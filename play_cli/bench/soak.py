"""`bench soak`: a thousand attempts through the node graph with no reset, and what the graph costs."""

import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import yaml

from play_cli.bench.running import Playing, playing
from play_cli.bench.stages import play_key
from play_cli.rates import rate_figures
from play_core.demos.task import Tasks, read_tasks
from play_core.errors import PlayError
from play_core.play.attempt import Result
from play_core.play.planner import after_task, shortest_plan
from play_core.resources import cache_dir
from play_core.store.database import Row
from play_core.store.report import summarise
from play_core.store.session import Session
from play_nodes.job import read_job
from play_nodes.terminal import meter, say
from play_rigs.mujoco.watch import read_watch

_ATTEMPTS, _QUICK_ATTEMPTS = 1000, 3
_COMPARED = 30
_WARM_SHARE, _SAMPLES = 0.1, 10
_POLL_S = 0.5


def measure(seed: int, quick: bool) -> dict[str, Any]:
    key = play_key(seed, quick, "play_cli.play")
    folder, attempts = cache_dir() / "bench" / "soak" / key, _QUICK_ATTEMPTS if quick else _ATTEMPTS
    say(f"The session is {folder / 'graph'}.")
    # First, so that both are timed within minutes of each other.
    direct = _play(folder / "in_process", seed, min(_COMPARED, attempts), "--in-process")
    session = _play(folder / "graph", seed, attempts)
    rows, summary = session.database.rows(), summarise(session)
    return {
        "attempts": len(rows),
        **figures(rows, read_tasks(read_job(session).tasks_folder), len(session.database.events("no_plan"))),
        **{name: summary[name] for name in ("interventions", "recoveries", "restarts", "promotions")},
        "refusals": len(session.database.events("refusal")),
        "unsafe_motions": len(read_watch(session.folder, "unsafe")),
        **_memory_figures(session, attempts),
        **_graph_figures(session, direct),
        "session": str(session.folder),
    }


def figures(rows: list[Row], tasks: Tasks, plans_refused: int) -> dict[str, Any]:
    """An aborted attempt is a failure. Saying that there is no plan counts as wrong."""
    judged = [row for row in rows if row.attempt.result == Result.SUCCESS and row.true_success is not None]
    true = [row for row in rows if row.true_success]
    rates = {
        "success": [bool(row.true_success) for row in rows],
        "judge_precision": [bool(row.true_success) for row in judged],
        "judge_recall": [row.attempt.result == Result.SUCCESS for row in true],
        "plan_accuracy": [_is_on_the_way(row, tasks) for row in rows if row.true_facts is not None]
        + [False] * plans_refused,
    }
    found: dict[str, Any] = {}
    for key, outcomes in rates.items():
        found |= rate_figures(key, outcomes) if outcomes else {key: None}
    seconds = sum(row.attempt.robot_seconds for row in rows)
    return found | {"robot_seconds_per_success": seconds / len(true) if true else None}


def _is_on_the_way(row: Row, tasks: Tasks) -> bool:
    """Whether the task could truly start, and began a shortest way to the target."""
    task, target, facts = tasks[row.attempt.task], tasks[row.attempt.target], frozenset(row.true_facts or ())
    if not facts.issuperset(task.needs) or facts.issuperset(task.gives):
        return False
    before, after = (
        shortest_plan(tasks, target, dict.fromkeys(one, True)) for one in (facts, after_task(facts, task))
    )
    return task is target or 0 < len(after.steps) < len(before.steps)


def _play(folder: Path, seed: int, attempts: int, *flags: str) -> Session:
    """It ends early if play needs a person. The memory in use is noted as each attempt ends."""
    with (
        playing(folder, f"--seed={seed}", f"--attempts={attempts}", *flags) as play,
        meter(attempts) as shown,
    ):
        shown.status(folder.name)
        count = play.count()
        while play.is_running:
            time.sleep(_POLL_S)
            if (now := play.count()) > count and now < attempts:
                _note_memory(play, count := now)
                shown.count(count)
                if count % 50 == 0:
                    shown.say(f"{count} of {attempts} done")
    if play.count() < attempts and not (play.count() and play.session.database.events("intervention")):
        raise PlayError(
            f"play ended with code {play.process.returncode}; see {play.log}, and run this again to resume"
        )
    return play.session


def _note_memory(play: Playing, count: int) -> None:
    """Not what is mapped from files, whose share varies with other programs. Only a whole graph is noted."""
    processes = play.processes()
    if node := processes.get("correspondence"):
        with suppress(psutil.Error), play.session.folder.with_suffix(".memory").open("a") as file:
            total = sum(
                info.rss - info.shared for info in map(psutil.Process.memory_info, processes.values())
            )
            file.write(f"{count} {total} {node.pid}\n")


def _memory_figures(session: Session, attempts: int) -> dict[str, Any]:
    """Starting again would hide a leak, so growth is of the longest stretch with the same processes."""
    stretches: dict[str, list[tuple[int, int]]] = {}
    with suppress(FileNotFoundError):
        for count, total, pid in map(
            str.split, session.folder.with_suffix(".memory").read_text().splitlines()
        ):
            stretches.setdefault(pid, []).append((int(count), int(total)))
    longest = max(stretches.values(), key=len, default=[])
    warm = [one for one in longest if one[0] >= longest[0][0] - 1 + _WARM_SHARE * attempts]
    if len(warm) < 2:
        return {"memory_growth": None}
    samples = min(_SAMPLES, len(warm) // 2)
    first, last = (median(total for _, total in part) for part in (warm[:samples], warm[-samples:]))
    return {
        "memory_growth": last / first - 1,
        "memory_gb": last / 1e9,
        "memory_attempts": [warm[0][0], warm[-1][0]],
    }


def _graph_figures(graph: Session, direct: Session) -> dict[str, Any]:
    count = direct.database.count_attempts()
    both = [(session, session.database.rows()[:count]) for session in (graph, direct)]
    # Medians, since whichever comes first pays for studying the demos.
    graph_s, direct_s = (median(row.attempt.wall_seconds for row in rows) for _, rows in both)
    bags = [_message_rates_hz(session, row) for session, rows in both for row in rows]
    return {
        "graph_over_in_process": graph_s / direct_s,
        "wall_seconds_per_attempt": graph_s,
        "same_recording": is_same_recording(bags),
    }


def is_same_recording(bags: list[dict[str, float]]) -> bool:
    """Whether each has the same topics, and the streams at the same rates. The rest depends on the motion."""
    streams = [
        name
        for name in bags[0]
        if name.endswith(("/joint_states", "camera_info", "/compressed")) and "snapshot" not in name
    ]
    return all(
        bag.keys() == bags[0].keys() and all(abs(bag[name] / bags[0][name] - 1) < 0.02 for name in streams)
        for bag in bags
    )


def _message_rates_hz(session: Session, row: Row) -> dict[str, float]:
    metadata = yaml.safe_load((session.folder / row.bag / "metadata.yaml").read_bytes())
    seconds = row.attempt.end_stamp_s - row.attempt.start_stamp_s
    return {
        topic["topic_metadata"]["name"]: topic["message_count"] / seconds
        for topic in metadata["rosbag2_bagfile_information"]["topics_with_message_count"]
        if topic["message_count"] and seconds
    }

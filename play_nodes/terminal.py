"""What play shows in the terminal: live progress on stderr, and a table on stdout."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)
from rich.table import Column, Table

from play_core.play.attempt import Attempt, Result

STOPPED = "Stopped. The same --out resumes the session."

_STYLES = {Result.SUCCESS: "green", Result.FAILURE: "red", Result.UNKNOWN: "yellow", Result.ABORTED: "yellow"}
_MOST_LEFT_OUT = 5
_COLUMNS = {
    "attempts": "Attempts",
    "judged_successes": "Judged\nsuccesses",
    "true_successes": "True\nsuccesses",
    "false_successes": "False\nsuccesses",
}


def _console(*, stderr: bool) -> Console:
    # Tasks, demos and paths are users' text, in which brackets and colons mean nothing.
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = 200
    return console


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def say_left_out(reasons: Sequence[str]) -> None:
    for reason in reasons[:_MOST_LEFT_OUT]:
        say(f"left out: {reason}")
    if len(reasons) > _MOST_LEFT_OUT:
        say(f"left out: {len(reasons) - _MOST_LEFT_OUT} more; --json lists them all")


def command_name() -> str:
    """How this user starts the program."""
    project = os.environ.get("ROBOT_PLAY_PROJECT")
    if project is None:
        return "robot-play"
    return "./run" if Path(project) == Path.cwd() else str(Path(project, "run"))


class Meter:
    """A bar with a line of status. Where stderr is no terminal, only what is printed through it shows."""

    def __init__(self, progress: Progress, total: int | None, done: int) -> None:
        self._progress = progress
        self._task = progress.add_task("", total=total, completed=done)

    def status(self, text: str) -> None:
        self._progress.update(self._task, description=text)

    def say(self, text: str) -> None:
        self._progress.console.print(text)

    def count(self, done: int, total: int | None = None) -> None:
        self._progress.update(self._task, completed=done, total=total)

    def attempt(self, attempt: Attempt) -> None:
        line = (
            f"{attempt.number:>4}  {attempt.task}, from {attempt.demo}: {attempt.result} ({attempt.reason})"
        )
        self._progress.console.print(f"{line}, {attempt.wall_seconds:.1f} s", style=_STYLES[attempt.result])
        self.count(attempt.number)

    def verdict(self, attempt: Attempt) -> None:
        line = f"{attempt.number:>4}  judged by {attempt.judge}: {attempt.result} ({attempt.reason})"
        self._progress.console.print(line, style=_STYLES[attempt.result])


@contextmanager
def meter(total: int | None = None, done: int = 0) -> Iterator[Meter]:
    console = _console(stderr=True)
    columns = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(
        *columns,
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    ) as progress:
        yield Meter(progress, total, done)


def print_summary(summary: Mapping[str, Any]) -> None:
    keys = [key for key in _COLUMNS if key in summary]
    table = Table(show_footer=True)
    table.add_column("Task", "All", overflow="fold")
    for key in keys:
        table.add_column(_COLUMNS[key], str(summary[key]), justify="right")
    for task, tally in summary["tasks"].items():
        table.add_row(task, *(str(tally[key]) for key in keys))
    table.add_section()
    for policy, tally in summary["policies"].items():
        table.add_row(f"Of those, by {policy}", *(str(tally[key]) for key in keys))
    console = _console(stderr=False)
    console.print(table, soft_wrap=False)
    count = summary["interventions"]
    notes = [f"{summary['robot_seconds']:.0f} s of robot time", f"{count} intervention{'s' * (count != 1)}"]
    notes += [f"{summary[key]} {key}" for key in ("unknown", "aborted") if summary[key]]
    notes += [
        f"{key}: {summary[key]}"
        for key in ("recoveries", "restarts", "promotions", "overrides")
        if summary[key]
    ]
    notes += [f"{summary['vlm_spent_usd']:.2f} USD spent on the VLM"] * bool(summary["vlm_spent_usd"])
    console.print(", ".join(notes) + ".")
    if "true_successes" in summary:
        console.print("True and false successes are the simulator's referee's count.")
    if summary.get("unrefereed"):
        console.print(
            f"It leaves out {summary['unrefereed']} attempts, whose facts use names that the scene lacks."
        )


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*(Column(heading, overflow="fold") for heading in headings))
    for row in rows:
        table.add_row(*row)
    _console(stderr=False).print(table, soft_wrap=False)


def print_next_steps(command: str, folder: str, attempts: int) -> None:
    quoted = shlex.quote(folder)
    say(
        f"\nThe session is in {folder}, with a rosbag for each attempt under bags/. Next:\n"
        f"  play on:         {command} play --out {quoted} --attempts {max(60, 2 * attempts)}\n"
        f"  sum it up:       {command} report {quoted}\n"
        f"  your own tasks:  {command} play --tasks DIR    (docs/formats.md)"
    )

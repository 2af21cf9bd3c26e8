"""Sums up the trials of `bench policy`: rates, the spans of the starts, and what confidence was worth."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from play_cli.bench.stages import Record
from play_cli.rates import rate_figures
from play_rigs.trials.tasks import ABSENT, NAMES, TWELVE

CONDITIONS = ("10_demos", "1_demo", "disturbed", "paper")
_RATES = {
    **{f"success_{condition}": (TWELVE, condition) for condition in CONDITIONS},
    "success_2mm_insertion": (("pod_2mm",), "10_demos"),
    "success_pour": (("pour",), "10_demos"),
    "refused_absent": ((ABSENT,), "10_demos"),
    "refused_absent_1_demo": ((ABSENT,), "1_demo"),
}
_BINS = 10


def figures_of(records: Sequence[Record]) -> dict[str, Any]:
    """A rate of which no trial was run is None."""

    def outcomes(tasks: Sequence[str], condition: str) -> list[bool]:
        return [one["success"] for one in records if one["task"] in tasks and one["condition"] == condition]

    figures: dict[str, Any] = {}
    for key, (tasks, condition) in _RATES.items():
        done = outcomes(tasks, condition)
        figures |= rate_figures(key, done) if done else {key: None, f"{key}_interval": None}
    table = {
        task: {condition: _tally(done) for condition in CONDITIONS if (done := outcomes([task], condition))}
        for task in NAMES
    }
    rates = [table[task]["10_demos"]["success"] for task in TWELVE if "10_demos" in table[task]]
    # Confidence is stated before the arm moves, and cannot foresee a push.
    stated = [
        one for one in records if one["condition"] in ("10_demos", "1_demo") and one["confidence"] is not None
    ]
    confidences = [one["confidence"] for one in stated]
    return figures | {
        "lowest_task_10_demos": min(rates, default=None),
        "tasks": {task: row for task, row in table.items() if row},
        "calibration": {
            "first_try": calibration(confidences, [one["success"] and not one["mishaps"] for one in stated]),
            "final": calibration(confidences, [one["success"] for one in stated]),
        },
        "starts": {
            task: _spans([one for one in records if one["task"] == task])
            for task, row in table.items()
            if row and task != ABSENT
        },
        "trials": list(records),
    }


def _tally(outcomes: Sequence[bool]) -> dict[str, Any]:
    return {"successes": sum(outcomes), "trials": len(outcomes), **rate_figures("success", outcomes)}


def _spans(records: Sequence[Record]) -> dict[str, Any]:
    starts = list({one["number"]: one for one in records}.values())
    things = {}
    for name in starts[0]["start"]:
        x_m, y_m, yaw_deg = np.transpose([one["start"][name] for one in starts])
        things[name] = {
            "x_span_m": round(float(np.ptp(x_m)), 3),
            "y_span_m": round(float(np.ptp(y_m)), 3),
            "yaw_deg": [round(yaw_deg.min()), round(yaw_deg.max())],
        }
    return {
        "accepted": len(starts),
        "rejected": sum(one["starts_rejected"] for one in starts),
        "things": things,
    }


def calibration(confidences: Sequence[float], outcomes: Sequence[bool]) -> dict[str, Any]:
    """Those of ten equal bins that hold a trial, and the mean gap over trials between confidence and rate."""
    stated, done = np.array(confidences, dtype=float), np.array(outcomes, dtype=bool)
    indices = np.minimum(stated * _BINS, _BINS - 1).astype(int)
    bins, error = [], 0.0
    for index in np.unique(indices).tolist():
        within = indices == index
        mean, rate, count = float(stated[within].mean()), float(done[within].mean()), int(within.sum())
        error += abs(mean - rate) * count / len(stated)
        bins.append(
            {
                "range": [index / _BINS, (index + 1) / _BINS],
                "trials": count,
                "confidence": mean,
                **rate_figures("success", done[within].tolist()),
            }
        )
    return {"expected_calibration_error": error if bins else None, "bins": bins}


def show(figures: Mapping[str, Any]) -> None:
    console = Console(markup=False, highlight=False, width=max(Console().width, 100))
    tasks = Table("Task", *CONDITIONS)
    for task, row in figures["tasks"].items():
        tasks.add_row(
            task, *("{successes}/{trials}".format(**row[c]) if c in row else "" for c in CONDITIONS)
        )
    starts = Table("Task", "Starts rejected", "Thing", "Span, cm", "Yaw, degrees")
    for task, row in figures["starts"].items():
        for index, (name, span) in enumerate(row["things"].items()):
            heading = (
                ("", "") if index else (task, f"{row['rejected']} of {row['rejected'] + row['accepted']}")
            )
            size = f"{100 * span['x_span_m']:.0f} × {100 * span['y_span_m']:.0f}"
            starts.add_row(*heading, name, size, "{} to {}".format(*span["yaw_deg"]))
    first, final = figures["calibration"]["first_try"], figures["calibration"]["final"]
    bins = Table("Confidence", "Trials", "Mean", "Success at first try", "Final success")
    for one, other in zip(first["bins"], final["bins"], strict=True):
        shares = (f"{share:.2f}" for share in (one["confidence"], one["success"], other["success"]))
        bins.add_row("{:.1f} to {:.1f}".format(*one["range"]), str(one["trials"]), *shares)
    for table in (starts, bins, tasks):
        if table.row_count:
            console.print(table)
    print(f"demos_given: {figures['demos_given']}")
    for key in _RATES:
        if figures[key] is not None:
            print("{}: {:.3f} (95%: {:.3f} to {:.3f})".format(key, figures[key], *figures[f"{key}_interval"]))
    for name, one in figures["calibration"].items():
        if one["bins"]:
            print(f"expected calibration error, {name}: {one['expected_calibration_error']:.3f}")

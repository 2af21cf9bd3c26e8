"""The page's charts, each as an SVG file. Their size does not depend on the number of attempts."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from play_core.geometry.poses import Array
from play_core.play.attempt import Attempt, Result

# Tasks' names are users' text, in which a dollar sign begins no formula.
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MOST_POINTS, _WINDOW = 200, 20
_CELL_M, _MOST_CELLS = 0.025, 40
_COLUMNS = 4


def success_chart(attempts: Sequence[Attempt]) -> bytes:
    """For each task, the share of its last attempts that succeeded, against robot time."""
    hours = _hours(attempts)
    with mpl.rc_context(_STYLE):
        figure, axes = _figure("Judged successes, moving average")
        tasks, lines = sorted({attempt.task for attempt in attempts}), []
        for task in tasks:
            own = [row for row, attempt in enumerate(attempts) if attempt.task == task]
            successes = np.cumsum([0, *(attempts[row].result == Result.SUCCESS for row in own)])
            ends, starts = _windows(len(own))
            shares = (successes[ends] - successes[starts]) / (ends - starts)
            lines += axes.plot(hours[own][ends - 1], shares, marker="." if len(own) < _WINDOW else "")
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(lines, tasks, frameon=False, loc="outside lower center", ncols=3)
        return _svg(figure)


def throughput_chart(attempts: Sequence[Attempt]) -> bytes:
    hours, (ends, starts) = np.append(0.0, _hours(attempts)), _windows(len(attempts))
    successes = np.cumsum([0, *(attempt.result == Result.SUCCESS for attempt in attempts)])
    spans = np.maximum(hours[ends] - hours[starts], 1 / 3600)
    with mpl.rc_context(_STYLE):
        figure, axes = _figure("For each hour of robot time, moving average")
        axes.plot(hours[ends], (ends - starts) / spans, color="0.6", label="attempts")
        axes.plot(
            hours[ends], (successes[ends] - successes[starts]) / spans, color="tab:green", label="successes"
        )
        axes.set_ylim(bottom=0)
        axes.legend(frameon=False, loc="lower left")
        return _svg(figure)


def heat_maps(panels: Mapping[str, tuple[Array, Array]]) -> bytes:
    """For each title, the demos' spots (N, 2) as crosses over how often play's (M, 2) fell in each cell."""
    every_m = np.vstack([spots_m for pair in panels.values() for spots_m in pair])
    low_m, high_m = every_m.min(axis=0) - _CELL_M, every_m.max(axis=0) + 2 * _CELL_M
    cell_m = max(_CELL_M, (high_m - low_m).max() / _MOST_CELLS)
    edges_m = [np.arange(low, high + cell_m / 2, cell_m) for low, high in zip(low_m, high_m, strict=True)]
    rows = math.ceil(len(panels) / _COLUMNS)
    with mpl.rc_context(_STYLE):
        figure = Figure((12, 2.3 * rows), layout="constrained")
        for number, (title, (shown_m, played_m)) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(
                rows, _COLUMNS, number, aspect="equal", title=title, xlabel="y, m", ylabel="x, m"
            )
            counts = np.histogram2d(played_m[:, 0], played_m[:, 1], edges_m)[0]
            extent = edges_m[1][0], edges_m[1][-1], edges_m[0][0], edges_m[0][-1]
            image = axes.imshow(
                np.ma.masked_equal(counts, 0), "YlOrRd", vmin=0, vmax=max(counts.max(), 1), origin="lower",
                extent=extent, interpolation="none",
            )  # fmt: skip
            axes.plot(shown_m[:, 1], shown_m[:, 0], "+", color="navy")
            # As the robot sees it, with its left on the left.
            axes.invert_xaxis()
            figure.colorbar(image, shrink=0.6, ticks=[0, max(counts.max(), 1)])
        return _svg(figure)


def _hours(attempts: Sequence[Attempt]) -> Array:
    return np.cumsum([attempt.robot_seconds / 3600 for attempt in attempts])


def _windows(count: int) -> tuple[Array, Array]:
    ends = np.unique(np.linspace(1, count, _MOST_POINTS).round().astype(int))
    return ends, np.maximum(ends - max(_WINDOW, count // _WINDOW), 0)


def _figure(title: str) -> tuple[Figure, Any]:
    figure = Figure((6, 3.2), layout="constrained")
    return figure, figure.add_subplot(title=title, xlabel="Hours of robot time")


def _svg(figure: Figure) -> bytes:
    file, metadata = io.BytesIO(), {"Creator": None, "Date": None}
    # The browser sets the text, and has the letters that Matplotlib's font lacks.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        # The layout lets the labels of axes with a fixed aspect pass the figure's edge.
        figure.savefig(file, format="svg", metadata=metadata, bbox_inches="tight")
    return file.getvalue()

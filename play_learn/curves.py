"""Curves: of the loss in training, as a table and a picture, and of success against attempts."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from play_core.files import write_atomically


def write_curve(stem: Path, curve: Sequence[Sequence[float]]) -> None:
    lines = [f"{step:.0f},{loss:.6f},{held_out:.6f}".removesuffix("nan") for step, loss, held_out in curve]
    write_atomically(stem.with_suffix(".csv"), "\n".join(["step,loss,held_out_loss", *lines, ""]))
    steps, losses, held_out = np.transpose(curve)
    axes = _new_axes()
    axes.semilogy(steps, losses, label="Training")
    if np.isfinite(held_out).any():
        axes.semilogy(steps, held_out, label="Held-out episodes")
    axes.set(xlabel="Step", ylabel="Loss")
    _save(axes, stem.with_suffix(".png"))


def draw_success(path: Path, curve: Sequence[Mapping[str, Any]], baselines: Mapping[str, float]) -> None:
    """Each point has `attempts`, `success` and `success_interval`."""
    attempts, successes, intervals = (
        np.array([point[key] for point in curve]) for key in ("attempts", "success", "success_interval")
    )
    axes = _new_axes()
    axes.errorbar(attempts, successes, np.abs(intervals.T - successes), marker="o", capsize=3, label="Play")
    for number, (label, success) in enumerate(baselines.items(), 1):
        axes.axhline(success, color=f"C{number}", linestyle="--", label=label)
    axes.set(xlabel="Attempts", ylabel="Success, with its 95% interval", xlim=(0, None), ylim=(0, 1.02))
    _save(axes, path)


def draw_lines(path: Path, lines: Mapping[str, Sequence[Sequence[float]]], **looks: Any) -> None:
    """A point is x and y, and may go on with the ends of an interval. `looks` are for `Axes.set`."""
    axes = _new_axes()
    for label, points in lines.items():
        x, y, *ends = np.transpose(points)
        axes.errorbar(
            x, y, np.abs(ends - y) if ends else None, marker="o" * bool(ends), capsize=3, label=label
        )
    axes.set(**looks)
    if axes.get_xscale() == "log":
        axes.xaxis.set_major_formatter("{x:g}")
    _save(axes, path)


def _new_axes() -> Axes:
    return Figure((6, 3.5), layout="constrained").subplots()


def _save(axes: Axes, path: Path) -> None:
    axes.legend(frameon=False)
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    write_atomically(path, picture.getvalue())

"""The training curve, as a table and as a picture."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from play_core.files import write_atomically


def write_curve(folder: Path, curve: Sequence[Sequence[float]]) -> None:
    lines = [f"{step:.0f},{loss:.6f},{held_out:.6f}".removesuffix("nan") for step, loss, held_out in curve]
    write_atomically(folder / "curve.csv", "\n".join(["step,loss,held_out_loss", *lines, ""]))
    steps, losses, held_out = np.transpose(curve)
    figure = Figure((6, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.semilogy(steps, losses, label="Training")
    if np.isfinite(held_out).any():
        axes.semilogy(steps, held_out, label="Held-out episodes")
    axes.set(xlabel="Step", ylabel="Denoising loss")
    axes.legend(frameon=False)
    figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    write_atomically(folder / "curve.png", picture.getvalue())

"""Trains any network, with a moving average of its weights, and can be stopped and resumed."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from diffusers.training_utils import EMAModel
from torch import Tensor, nn

from play_core.errors import BadInput, Interrupted, PlayError
from play_core.files import Section
from play_learn.checkpoints import write_tensors
from play_learn.curves import write_curve

OnStep = Callable[[int, float], None]

_POINTS = 50
_SAVE_EVERY_S, _SAVING_SHARE = 30.0, 0.05
_WARM_SHARE = 0.03
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


@dataclass(frozen=True)
class Course:
    """Attributes:
    take_batch: Adds one batch's gradients, given its draws and the share of the steps, and gives its loss.
    held_out_loss: Of the network as it is then, or NaN.
    section: Of the settings, for an error to name.
    """

    steps: int
    learning_rate: float
    seed: int
    take_batch: Callable[[np.random.Generator, float], float]
    held_out_loss: Callable[[], float]
    section: str


class Trainer:
    """Each step's draws depend on its number alone, so a resumed run ends as an unbroken one would.

    Attributes:
        curve: Rows of the step, the loss, and that on held-out episodes or NaN.
    """

    def __init__(self, network: nn.Module, course: Course) -> None:
        self._network, self._course, self._weights = network, course, list(network.parameters())
        self._optimiser = torch.optim.AdamW(self._weights, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
        self._average = EMAModel(self._weights, decay=0.999, foreach=True)
        self.step, self.curve = 0, list[list[float]]()

    def run(self, save: Callable[[], None], on_step: OnStep) -> None:
        """If `on_step` interrupts it, nothing is lost."""
        steps, due_s, losses = self._course.steps, time.monotonic() + _SAVE_EVERY_S, []
        while self.step < steps:
            losses.append(self._take_step())
            if not math.isfinite(losses[-1]):
                setting = f"{self._course.section}.learning_rate"
                raise PlayError(f"the loss is not finite at step {self.step}; lower {setting}")
            if self.step % max(steps // _POINTS, 1) == 0 or self.step == steps:
                with self._averaged():
                    torch.manual_seed(0)
                    self.curve.append([self.step, float(np.mean(losses)), self._course.held_out_loss()])
                losses.clear()
            if (began_s := time.monotonic()) > due_s:
                save()
                due_s = began_s + max(_SAVE_EVERY_S, (time.monotonic() - began_s) / _SAVING_SHARE)
            try:
                on_step(self.step, self.curve[-1][1] if self.curve else losses[-1])
            except (KeyboardInterrupt, Interrupted):
                save()
                raise
        save()

    @contextmanager
    def _averaged(self) -> Iterator[None]:
        """Within it, the network has the averaged weights, and is as it will be used."""
        self._average.store(self._weights)
        self._average.copy_to(self._weights)
        self._network.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            self._network.train()
            self._average.restore(self._weights)

    def save(self, card: Section, state: Path, weights: Path, curve: Path) -> None:
        """Write what `resume` needs, the averaged weights, and the curve under that stem."""
        stepped = card.model_copy(update={"step": self.step})
        write_tensors(state, stepped, self._state())
        with self._averaged():
            write_tensors(weights, stepped, self._network.state_dict())
        if self.curve:
            write_curve(curve, self.curve)

    def resume(self, state: Path, step: int, tensors: Mapping[str, Tensor]) -> None:
        """From what that file holds. Raises BadInput."""
        try:
            self._restore(step, tensors)
        except (KeyError, RuntimeError):
            raise BadInput(f"{state}: holds no training to resume; choose another --out") from None

    def _state(self) -> dict[str, Tensor]:
        tensors = {"curve": torch.tensor(self.curve, dtype=torch.float64).nan_to_num(-1.0)}
        for number, weight in enumerate(self._weights):
            kept = {"weight": weight, "average": self._average.shadow_params[number]}
            tensors |= {
                f"{name}.{number}": one for name, one in (kept | self._optimiser.state[weight]).items()
            }
        return tensors

    @torch.no_grad()
    def _restore(self, step: int, tensors: Mapping[str, Tensor]) -> None:
        self.step = self._average.optimization_step = step
        self.curve = tensors["curve"].masked_fill(tensors["curve"] < 0, math.nan).tolist()
        for number, weight in enumerate(self._weights):
            weight.copy_(tensors[f"weight.{number}"])
            self._average.shadow_params[number].copy_(tensors[f"average.{number}"])
            if f"step.{number}" in tensors:
                moments = {name: tensors[f"{name}.{number}"].to(weight.device) for name in _MOMENTS}
                self._optimiser.state[weight] = moments

    def _take_step(self) -> float:
        course = self._course
        rng, share = np.random.default_rng([course.seed, self.step]), (self.step + 1) / course.steps
        torch.manual_seed(int(rng.integers(2**62)))
        for group in self._optimiser.param_groups:
            group["lr"] = course.learning_rate * min(share / _WARM_SHARE, (1 + math.cos(math.pi * share)) / 2)
        self._optimiser.zero_grad()
        loss = course.take_batch(rng, share)
        self._optimiser.step()
        self._average.step(self._weights)
        self.step += 1
        return loss

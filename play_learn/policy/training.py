"""Trains the network on examples, with a moving average of its weights. It resumes from its folder."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from diffusers.training_utils import EMAModel
from torch import Tensor
from torch.nn import functional

from play_core.errors import BadInput, Interrupted, PlayError
from play_core.geometry.poses import Array
from play_core.perception.pretrained import precision_of
from play_learn.policy.card import Card
from play_learn.policy.checkpoint import POLICY_FILE, TRAINING_FILE, read_tensors, write_tensors
from play_learn.policy.curve import write_curve
from play_learn.policy.examples import Examples
from play_learn.policy.network import Network

_POINTS = 50
_SAVE_EVERY_S = 30.0
_WARM_SHARE = 0.03
_CHECKED = 512
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def train(
    examples: Examples,
    card: Card,
    folder: Path,
    device: torch.device,
    on_step: Callable[[int, float], None] = lambda step, loss: None,
) -> list[list[float]]:
    """Returns the curve: rows of the step, the loss, and that on held-out episodes or NaN.

    Each step's draws depend on its number alone, so a resumed run ends as an unbroken one would. If
    `on_step` interrupts it, nothing is lost.
    """
    trainer, steps = _Trainer(examples, card, device), card.settings.steps
    if (file := folder / TRAINING_FILE).exists():
        before, tensors = read_tensors(file)
        if different := before.differs_from(card):
            raise BadInput(f"{folder}: was trained with other {different}; choose another --out")
        if before.step >= steps and not before.has_same_schooling(card):
            raise BadInput(
                f"{folder}: has had {before.step} steps with other data or settings; give a larger --steps "
                "to go on with these, or another --out"
            )
        try:
            trainer.resume(before, tensors)
        except (KeyError, RuntimeError):
            raise BadInput(f"{file}: holds no training to resume; choose another --out") from None
    saved_s, losses = time.monotonic(), []
    while trainer.step < steps:
        losses.append(trainer.take_step())
        if not math.isfinite(losses[-1]):
            raise PlayError(f"the loss is not finite at step {trainer.step}; lower learning.learning_rate")
        if trainer.step % max(steps // _POINTS, 1) == 0 or trainer.step == steps:
            trainer.curve.append([trainer.step, float(np.mean(losses)), trainer.held_out_loss()])
            losses.clear()
        if time.monotonic() - saved_s > _SAVE_EVERY_S:
            trainer.save(folder)
            saved_s = time.monotonic()
        try:
            on_step(trainer.step, trainer.curve[-1][1] if trainer.curve else losses[-1])
        except (KeyboardInterrupt, Interrupted):
            trainer.save(folder)
            raise
    trainer.save(folder)
    return trainer.curve


class _Trainer:
    def __init__(self, examples: Examples, card: Card, device: torch.device) -> None:
        self._examples, self._card, self._device, self._settings = examples, card, device, card.settings
        torch.manual_seed(card.settings.seed)
        self._network, self._averaged = Network(card).to(device), Network(card).to(device).eval()
        self._weights = list(self._network.parameters())
        self._optimiser = torch.optim.AdamW(self._weights, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
        self._average = EMAModel(self._weights, decay=0.999, foreach=True)
        self._is_quicker_in_half = precision_of(device) == torch.bfloat16
        self.step, self.curve = 0, list[list[float]]()

    def take_step(self) -> float:
        settings, examples, network = self._settings, self._examples, self._network
        rng = np.random.default_rng([settings.seed, self.step])
        torch.manual_seed(int(rng.integers(2**62)))
        share = (self.step + 1) / settings.steps
        for group in self._optimiser.param_groups:
            group["lr"] = settings.learning_rate * min(
                share / _WARM_SHARE, (1 + math.cos(math.pi * share)) / 2
            )
        size = settings.image_batch if examples.cameras else settings.batch
        good, bad = rng.choice(examples.good, size), examples.bad[:0]
        if self._card.has_critic:
            bad = rng.choice(examples.bad, max(size // 4, 1))
        with self._precision():
            observed, wanted = self._observed(network, np.concatenate([good, bad]), rng)
            # Pictures cost far more than the denoiser, so each serves several draws of noise.
            imitation = network.loss(observed[:size], wanted[:size], max(settings.batch // size, 1)).mean()
            loss = imitation
            if len(bad):
                logits = network.value(observed, wanted[:, None])[:, 0]
                loss = (
                    loss
                    + functional.softplus(-logits[:size]).mean()
                    + functional.softplus(logits[size:]).mean()
                )
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self._average.step(self._weights)
        self.step += 1
        return float(imitation.detach())

    @torch.no_grad()
    def held_out_loss(self) -> float:
        if not len(rows := self._examples.held_out):
            return math.nan
        self._average.copy_to(self._averaged.parameters())
        torch.manual_seed(0)
        observed, wanted = self._observed(self._averaged, rows[:: len(rows) // _CHECKED + 1], None)
        return float(self._averaged.loss(observed, wanted, 2).mean())

    def save(self, folder: Path) -> None:
        card = self._card.model_copy(update={"step": self.step})
        tensors = {"curve": torch.tensor(self.curve, dtype=torch.float64).nan_to_num(-1.0)}
        for number, weight in enumerate(self._weights):
            kept = {"weight": weight, "average": self._average.shadow_params[number]}
            tensors |= {
                f"{name}.{number}": one for name, one in (kept | self._optimiser.state[weight]).items()
            }
        self._average.copy_to(self._averaged.parameters())
        write_tensors(folder / TRAINING_FILE, card, tensors)
        write_tensors(folder / POLICY_FILE, card, self._averaged.state_dict())
        if self.curve:
            write_curve(folder, self.curve)

    @torch.no_grad()
    def resume(self, card: Card, tensors: dict[str, Tensor]) -> None:
        self.step = self._average.optimization_step = card.step
        self.curve = tensors["curve"].masked_fill(tensors["curve"] < 0, math.nan).tolist()
        for number, weight in enumerate(self._weights):
            weight.copy_(tensors[f"weight.{number}"])
            self._average.shadow_params[number].copy_(tensors[f"average.{number}"])
            if f"step.{number}" in tensors:
                moments = {name: tensors[f"{name}.{number}"].to(self._device) for name in _MOMENTS}
                self._optimiser.state[weight] = moments

    def _observed(
        self, network: Network, rows: Array, rng: np.random.Generator | None
    ) -> tuple[Tensor, Tensor]:
        batch = self._examples.batch(rows, rng)
        numbers, pictures, wanted = (
            torch.from_numpy(one).to(self._device) for one in (batch.numbers, batch.pictures, batch.actions)
        )
        return network.observe(numbers, pictures), wanted

    def _precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, self._is_quicker_in_half)

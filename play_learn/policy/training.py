"""Trains the policy's network on examples. It resumes from its folder."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.perception.pretrained import precision_of
from play_learn.checkpoints import read_tensors
from play_learn.policy.card import Card
from play_learn.policy.checkpoint import COMMAND, POLICY_FILE, TRAINING_FILE
from play_learn.policy.examples import Examples
from play_learn.policy.network import Network
from play_learn.trainer import Course, OnStep, Trainer

_CHECKED = 512


def train(
    examples: Examples,
    card: Card,
    folder: Path,
    device: torch.device,
    on_step: OnStep = lambda step, loss: None,
    first_weights: Mapping[str, Tensor] | None = None,
) -> list[list[float]]:
    """Returns the `Trainer`'s curve. Without `first_weights` it starts from random ones."""
    settings = card.settings
    torch.manual_seed(settings.seed)
    network = Network(card).to(device)
    if first_weights:
        network.load_state_dict(first_weights)
    losses = _Losses(network, examples, card, device)
    course = Course(
        settings.steps, settings.learning_rate, settings.seed, losses.take_batch, losses.held_out, "learning"
    )
    trainer = Trainer(network, course)
    if (file := folder / TRAINING_FILE).exists():
        before, tensors = read_tensors(file, Card, COMMAND)
        if different := before.differs_from(card):
            raise BadInput(f"{folder}: was trained with other {different}; choose another --out")
        if before.step >= settings.steps and not before.has_same_schooling(card):
            raise BadInput(
                f"{folder}: has had {before.step} steps with other data or settings; give a larger --steps "
                "to go on with these, or another --out"
            )
        trainer.resume(file, before.step, tensors)
    trainer.run(lambda: trainer.save(card, file, folder / POLICY_FILE, folder / "curve"), on_step)
    return trainer.curve


class _Losses:
    def __init__(self, network: Network, examples: Examples, card: Card, device: torch.device) -> None:
        self._network, self._examples, self._card, self._device = network, examples, card, device
        self._is_quicker_in_half = precision_of(device) == torch.bfloat16

    def take_batch(self, rng: np.random.Generator, share: float) -> float:
        settings, examples, network = self._card.settings, self._examples, self._network
        size = settings.image_batch if examples.cameras else settings.batch
        good, bad = rng.choice(examples.good, size), examples.bad[:0]
        if self._card.has_critic:
            bad = rng.choice(examples.bad, max(size // 4, 1))
        with torch.autocast(self._device.type, torch.bfloat16, self._is_quicker_in_half):
            observed, wanted = self._observed(np.concatenate([good, bad]), rng)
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
        loss.backward()
        return float(imitation.detach())

    def held_out(self) -> float:
        if not len(rows := self._examples.held_out):
            return math.nan
        return float(self._network.loss(*self._observed(rows[:: len(rows) // _CHECKED + 1], None), 2).mean())

    def _observed(self, rows: Array, rng: np.random.Generator | None) -> tuple[Tensor, Tensor]:
        batch = self._examples.batch(rows, rng)
        numbers, pictures, wanted = (
            torch.from_numpy(one).to(self._device) for one in (batch.numbers, batch.pictures, batch.actions)
        )
        return self._network.observe(numbers, pictures), wanted

"""Diffusion over a vector, by a network that predicts the clean one. Policy and dynamics share it."""

from collections.abc import Callable
from typing import Any

import torch
from diffusers import DDIMScheduler
from torch import Tensor

NOISE_LEVELS = 100


class Denoiser:
    def __init__(self, sampling_steps: int) -> None:
        kind: Any = DDIMScheduler
        with torch.device("cpu"):
            self._scheduler = kind(
                NOISE_LEVELS,
                beta_schedule="squaredcos_cap_v2",
                prediction_type="sample",
                clip_sample=False,
                timestep_spacing="trailing",
            )
            self._scheduler.set_timesteps(sampling_steps)

    def noised(self, clean: Tensor, levels: Tensor) -> Tensor:
        """Each of the (N, A) vectors, at its level."""
        noisy: Tensor = self._scheduler.add_noise(clean, torch.randn_like(clean), levels)
        return noisy

    def sample(self, noise: Tensor, guess: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """`guess` gives the clean vectors, from noisy ones and the level of each."""
        drawn = noise
        for level in self._scheduler.timesteps:
            clean = guess(drawn, level.expand(drawn.shape[:-1]).to(drawn.device))
            drawn = self._scheduler.step(clean, int(level), drawn).prev_sample
        return drawn

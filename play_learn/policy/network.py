"""The Diffusion Policy itself: an observation's encoding, the denoiser of actions, and their value."""

import torch
from diffusers.models.embeddings import get_timestep_embedding
from torch import Tensor, nn
from torch.nn import functional

from play_learn.denoiser import NOISE_LEVELS, Denoiser
from play_learn.policy import actions, features
from play_learn.policy.card import Card
from play_learn.policy.image_encoder import POINTS, ImageEncoder

_TIME_SIZE = 32
_LINEAR_ABOVE = 0.05


class _Block(nn.Module):
    """A residual layer that the observation scales and shifts."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.film = nn.Linear(width, 2 * width)
        self.body = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))

    def forward(self, hidden: Tensor, seen: Tensor) -> Tensor:
        scale, shift = self.film(seen)[:, None].chunk(2, dim=-1)
        changed: Tensor = hidden + self.body(self.norm(hidden) * (1 + scale) + shift)
        return changed


def _layers(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, outputs)
    )


class Network(nn.Module):
    """Observations are `numbers` (N, F) and `pictures` (N, cameras, H, W, 3). Actions are (N, K, A)."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        settings, width = card.settings, card.settings.width
        self._action_size = actions.size_of(len(card.things))
        self.eyes = nn.ModuleList(ImageEncoder(settings.image_channels) for _ in card.cameras)
        size = features.STATE_SIZE + 2 * len(card.tasks) + features.THING_SIZE * len(card.things)
        size += 2 * POINTS * len(card.cameras)
        self.encoder = nn.Sequential(_layers(size, width, width), nn.SiLU())
        self.entry = nn.Linear(self._action_size + _TIME_SIZE, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(settings.depth))
        self.exit = nn.Linear(width, self._action_size)
        self.critic = _layers(size + self._action_size, width // 2, 1)
        self._denoiser = Denoiser(settings.sampling_steps)

    def observe(self, numbers: Tensor, pictures: Tensor) -> Tensor:
        return torch.cat([numbers, *(eye(pictures[:, row]) for row, eye in enumerate(self.eyes))], dim=1)

    def loss(self, observed: Tensor, wanted: Tensor, draws: int) -> Tensor:
        """For each of the (N, A) actions, over that many draws of noise."""
        wanted = wanted[:, None].expand(-1, draws, -1)
        levels = torch.randint(NOISE_LEVELS, wanted.shape[:2], device=wanted.device)
        flat = wanted.flatten(0, 1)
        noisy = self._denoiser.noised(flat, levels.flatten()).view_as(wanted)
        guess = self._denoised(noisy, levels, self.encoder(observed)).float()
        return functional.smooth_l1_loss(guess, wanted, reduction="none", beta=_LINEAR_ABOVE).mean(dim=(1, 2))

    def value(self, observed: Tensor, tried: Tensor) -> Tensor:
        """The logit (N, K) that each action goes well."""
        seen = observed.detach()[:, None].expand(-1, tried.shape[1], -1)
        logits: Tensor = self.critic(torch.cat([seen, tried], dim=-1))[..., 0].float()
        return logits

    def sample(self, observed: Tensor, count: int, generator: torch.Generator) -> Tensor:
        seen = self.encoder(observed)
        drawn = torch.randn((len(observed), count, self._action_size), generator=generator).to(
            observed.device
        )
        return self._denoiser.sample(drawn, lambda noisy, levels: self._denoised(noisy, levels, seen))

    def _denoised(self, noisy: Tensor, levels: Tensor, seen: Tensor) -> Tensor:
        times = get_timestep_embedding(levels.flatten(), _TIME_SIZE, max_period=200).view(*levels.shape, -1)
        hidden = self.entry(torch.cat([noisy, times], dim=-1)) + seen[:, None]
        for block in self.blocks:
            hidden = block(hidden, seen)
        guess: Tensor = self.exit(hidden)
        return guess

"""Diffusion over one step's change of a tableau, and the reward, which says whether a task is done."""

import torch
from diffusers.models.embeddings import get_timestep_embedding
from torch import Tensor, nn
from torch.nn import functional

from play_learn.denoiser import NOISE_LEVELS, Denoiser
from play_learn.world_model.card import Card
from play_learn.world_model.features import HAND_CHANGE, PRESSED, RESTING, SIZE, THING_CHANGE

_WIDTH, _DEPTH, _TIME_SIZE, _REWARD_WIDTH = 96, 2, 16, 64
_SAMPLING_STEPS = 4
# Without noise on their inputs, both learn a few hundred grasps and verdicts by heart.
_BLUR, _REWARD_BLUR = 0.08, 0.15


def _layers(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs))


class Dynamics(nn.Module):
    """Features are (N, things, SIZE). All things share its weights, and hear of one another by their mean."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self._things = len(card.things)
        self.encoder, self.names = (
            _layers(SIZE, _WIDTH, _WIDTH),
            nn.Parameter(torch.zeros(self._things, _WIDTH)),
        )
        self.entry = nn.Linear(HAND_CHANGE + THING_CHANGE + _TIME_SIZE, _WIDTH)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(2 * _WIDTH), _layers(2 * _WIDTH, _WIDTH, _WIDTH))
            for _ in range(_DEPTH)
        )
        self.hand, self.thing = nn.Linear(_WIDTH, HAND_CHANGE), nn.Linear(_WIDTH, THING_CHANGE)
        self.press = _layers(SIZE, _REWARD_WIDTH, 1)
        self.judge = _layers(RESTING * self._things, _REWARD_WIDTH, max(len(card.tasks), 1))
        self._denoiser = Denoiser(_SAMPLING_STEPS)

    def forward(self, features: Tensor, changes: Tensor, ends: Tensor, verdicts: Tensor) -> Tensor:
        """The loss. `verdicts` are for each of `ends` a task's number, and whether it is done."""
        levels = torch.randint(NOISE_LEVELS, changes.shape[:1], device=changes.device)
        noisy = self._denoiser.noised(changes, levels)
        features = features + _BLUR * self.training * torch.randn_like(features)
        loss = functional.mse_loss(self._denoised(noisy, levels, self._seen(features)).float(), changes)
        is_pressed = (changes[:, PRESSED] > 0).float()
        loss = loss + functional.binary_cross_entropy_with_logits(self._hazard(features).float(), is_pressed)
        if not len(ends):
            return loss
        logits = self.reward(ends + _REWARD_BLUR * torch.randn_like(ends)).gather(1, verdicts[:, :1])
        return loss + functional.binary_cross_entropy_with_logits(logits.float(), verdicts[:, 1:].float())

    def reward(self, features: Tensor) -> Tensor:
        """For each task, the logit that it is done. It sees where the things rest, and not the hand."""
        logits: Tensor = self.judge(features[..., :RESTING].flatten(1))
        return logits

    def sample(self, features: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """The changes, and for each the chance that the arm is pressed."""
        seen = self._seen(features)
        drawn = torch.randn((len(seen), HAND_CHANGE + THING_CHANGE * self._things), generator=generator)
        drawn = self._denoiser.sample(drawn, lambda noisy, levels: self._denoised(noisy, levels, seen))
        # Sampling in a few steps loses rare events, so this one is drawn by its own chance.
        risks = self._hazard(features).sigmoid()
        drawn[:, PRESSED] = risks - torch.rand(len(drawn), generator=generator)
        return drawn, risks

    def _hazard(self, features: Tensor) -> Tensor:
        logits: Tensor = self.press(features)[..., 0].logsumexp(dim=1)
        return logits

    def _seen(self, features: Tensor) -> Tensor:
        seen: Tensor = self.encoder(features) + self.names
        return seen

    def _denoised(self, noisy: Tensor, levels: Tensor, seen: Tensor) -> Tensor:
        shared = torch.cat(
            [noisy[:, :HAND_CHANGE], get_timestep_embedding(levels, _TIME_SIZE, max_period=200)], 1
        )
        own = noisy[:, HAND_CHANGE:].unflatten(1, (self._things, THING_CHANGE))
        hidden = seen + self.entry(torch.cat([shared[:, None].expand(-1, self._things, -1), own], dim=2))
        for block in self.blocks:
            hidden = hidden + block(
                torch.cat([hidden, hidden.mean(dim=1, keepdim=True).expand_as(hidden)], dim=2)
            )
        return torch.cat([self.hand(hidden.mean(dim=1)), self.thing(hidden).flatten(1)], dim=1)

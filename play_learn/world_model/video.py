"""Video diffusion in the architecture of Stable Video Diffusion, given actions, history and guides.

A latent is (channels, height, width), with the cameras one below another, so that attention spans them.
"""

from typing import Any

import torch
from diffusers import EulerDiscreteScheduler, UNetSpatioTemporalConditionModel
from torch import Tensor, nn
from torch.nn import functional

from play_core.perception.pretrained import load, load_weights
from play_learn.world_model.card import Card
from play_learn.world_model.codec import BASE_CONTENTS
from play_learn.world_model.reels import ACTION_SIZE

_SKETCH_WIDTH, _WAVES = 192, (2.0, 4.0)
# Stable Video Diffusion's own: its noise in training and in sampling, its latents' scale, and its motion.
_LOG_NOISE, _BASES_NOISE, _BASES_SCALE, _MOTION_BUCKET = (0.7, 1.6), (0.002, 700.0), 0.18215, 127
# A small model cannot draw detail, so its sampling ends early, and leaves a blur where it would leave noise.
_OWN_LOG_NOISE, _OWN_NOISE = (1.5, 1.0), (2.0, 20.0)
_HISTORY_NOISE, _ACTION_NOISE = 0.2, 0.05


class Sketch(nn.Module):
    """The mean latent for an action, which is mostly the arm. It learns from many times as many frames."""

    def __init__(self, card: Card) -> None:
        super().__init__()
        self._shape, width = card.latent, _SKETCH_WIDTH
        self.layers = nn.Sequential(
            nn.Linear(ACTION_SIZE + 6 * len(_WAVES), width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(),
            nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(),
            nn.Linear(width, torch.Size(card.latent).numel()),
        )  # fmt: skip

    def forward(self, actions: Tensor, latents: Tensor) -> Tensor:
        """The loss. Without noise, it tells episodes apart by their poses, and draws their things too."""
        actions = actions + _ACTION_NOISE * self.training * torch.randn_like(actions)
        return functional.mse_loss(self.draw(actions).float(), latents)

    def draw(self, actions: Tensor) -> Tensor:
        phases = torch.cat([wave * actions[..., :3] for wave in _WAVES], dim=-1)
        drawn: Tensor = self.layers(torch.cat([actions, phases.sin(), phases.cos()], dim=-1))
        return drawn.view(*actions.shape[:-1], *self._shape)


class Video(nn.Module):
    """`sketches` and `actions` have the history's frames and then the horizon's; `guides` only the horizon's.

    From nothing, it predicts what the sketch lacks, and so is as good as that from its first step. From a
    base, it goes on predicting what the base does.
    """

    def __init__(self, card: Card, is_new: bool = False) -> None:
        super().__init__()
        settings, channels = card.settings, card.latent[0]
        self._settings, self._has_base = settings, bool(settings.base)
        self.unet = (
            _base_unet(settings.base, is_new) if settings.base else _small_unet(channels, settings.channels)
        )
        # What a base has never been given starts without any effect.
        narrow = self.unet.conv_in
        self.unet.conv_in = nn.Conv2d(channels * (settings.history + 3), narrow.out_channels, 3, padding=1)
        self.token = nn.Linear(
            ACTION_SIZE * (settings.history + settings.horizon), self.unet.config.cross_attention_dim
        )
        with torch.no_grad():
            for layer in (self.unet.conv_in, self.token) if self._has_base else (self.unet.conv_out,):
                layer.weight.zero_(), layer.bias.zero_()
            if self._has_base:
                self.unet.conv_in.weight[:, : narrow.in_channels] = narrow.weight
                self.unet.conv_in.bias.copy_(narrow.bias)

    def forward(self, latents: Tensor, guides: Tensor, sketches: Tensor, actions: Tensor) -> Tensor:
        """The loss. History is blurred with noise, since in a rollout it is the model's own."""
        history, wanted = self._own(latents, sketches).tensor_split([self._settings.history], dim=1)
        noise, shape = torch.randn_like(wanted), (len(wanted), 1, 1, 1, 1)
        middle, spread = _LOG_NOISE if self._has_base else _OWN_LOG_NOISE
        sigmas = (middle + spread * torch.randn(shape, device=noise.device)).exp()
        blur = _HISTORY_NOISE * torch.rand(shape, device=noise.device) * torch.randn_like(history)
        scaled = (wanted + sigmas * noise) / (sigmas**2 + 1).sqrt()
        guess = self._predicted(scaled, sigmas.flatten(), history + blur, guides, sketches, actions)
        velocity = (noise - sigmas * wanted) / (sigmas**2 + 1).sqrt()
        return functional.mse_loss(guess.float(), velocity if self._has_base else wanted)

    def sample(
        self, history: Tensor, guides: Tensor, sketches: Tensor, actions: Tensor, generator: torch.Generator
    ) -> Tensor:
        """The horizon's latents."""
        kind: Any = EulerDiscreteScheduler
        least, most = _BASES_NOISE if self._has_base else _OWN_NOISE
        scheduler = kind(
            prediction_type="v_prediction" if self._has_base else "sample", timestep_type="continuous",
            use_karras_sigmas=True, sigma_min=least, sigma_max=most, timestep_spacing="leading",
        )  # fmt: skip
        scheduler.set_timesteps(self._settings.sampling_steps)
        scheduler.set_begin_index(0)
        past, future = sketches.tensor_split([self._settings.history], dim=1)
        drawn = torch.randn(guides.shape, generator=generator).to(guides.device) * scheduler.init_noise_sigma
        for level, sigma in zip(scheduler.timesteps, scheduler.sigmas.to(guides.device), strict=False):
            scaled = scheduler.scale_model_input(drawn, level)
            guess = self._predicted(
                scaled, sigma.expand(len(drawn)), self._own(history, past), guides, sketches, actions
            )
            drawn = scheduler.step(guess, level, drawn).prev_sample
        latents: Tensor = drawn if self._has_base else drawn + future
        return latents

    def _own(self, latents: Tensor, sketches: Tensor) -> Tensor:
        return latents if self._has_base else latents - sketches

    def _predicted(
        self,
        scaled: Tensor,
        sigmas: Tensor,
        history: Tensor,
        guides: Tensor,
        sketches: Tensor,
        actions: Tensor,
    ) -> Tensor:
        horizon = self._settings.horizon
        # The latest frame comes first, where a base expects its picture.
        past = history.flip(1).flatten(1, 2)[:, None].expand(-1, horizon, -1, -1, -1)
        given = [scaled, past / _BASES_SCALE if self._has_base else past, guides, sketches[:, -horizon:]]
        told = scaled.new_tensor([self._settings.rate_hz - 1, _MOTION_BUCKET, 0.02]).expand(len(scaled), -1)
        token = self.token(actions.flatten(1))[:, None]
        guess: Tensor = self.unet(torch.cat(given, dim=2), sigmas.log() / 4, token, told).sample
        return guess


def _small_unet(latent_channels: int, channels: int) -> Any:
    kind: Any = UNetSpatioTemporalConditionModel
    return kind(
        in_channels=latent_channels, out_channels=latent_channels,
        block_out_channels=(channels, channels + 32),
        down_block_types=("DownBlockSpatioTemporal",) * 2, up_block_types=("UpBlockSpatioTemporal",) * 2,
        layers_per_block=1, num_attention_heads=(2, 2), cross_attention_dim=32,
        addition_time_embed_dim=8, projection_class_embeddings_input_dim=24,
    )  # fmt: skip


def _base_unet(base: str, with_weights: bool) -> Any:
    kind: Any = UNetSpatioTemporalConditionModel
    if not with_weights:
        return kind.from_config(load(kind.load_config, base, BASE_CONTENTS, subfolder="unet"))
    unet = load_weights(kind, base, BASE_CONTENTS, None, subfolder="unet")
    unet.enable_gradient_checkpointing()
    return unet.train()

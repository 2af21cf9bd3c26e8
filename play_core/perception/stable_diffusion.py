"""What Stable Diffusion's UNet computes from a slightly noisy image, taken as GeoAware-SC takes it."""

import logging
from functools import partial
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.perception.pretrained import load, load_weights, running, weights_digest

if TYPE_CHECKING:
    import torch

_TIMESTEP = 50
# Features come from the last block of each of the decoder's first stages: blocks 2, 5 and 8 of version 1.5.
_STAGES = 3
# The finest of those stages then has one cell for each patch.
_PX_PER_PATCH = 16
# Every image gets the same noise, so that features can be compared and cached.
_NOISE_SEED, _NOISE_SIDE = 42, 64
# FreeU, for the widest blocks and the next widest: the gains of half the channels, and of the skip's mean.
_FREE_U = ((1.2, 0.9), (1.4, 0.2))
_CONTENTS = "a Stable Diffusion 1 or 2 pipeline as diffusers saves it, with safetensors weights"


class _Enough(Exception):
    """Ends a pass before the UNet's last stage, which is its dearest and gives no features."""


class StableDiffusion:
    """A pipeline's encoder and UNet, under the empty prompt."""

    def __init__(self, name: str, device: "torch.device") -> None:
        import diffusers

        diffusers.utils.logging.set_verbosity(logging.CRITICAL)
        diffusers.utils.logging.disable_progress_bar()
        self._name = name
        self._unet = load_weights(diffusers.UNet2DConditionModel, name, _CONTENTS, device, subfolder="unet")
        config = self._unet.config
        self._vae = load_weights(diffusers.AutoencoderKL, name, _CONTENTS, device, subfolder="vae")
        self._vae.decoder = None
        if (
            len(self._unet.up_blocks) < _STAGES
            or config.addition_embed_type
            or config.class_embed_type
            or config.in_channels != self._vae.config.latent_channels
        ):
            raise BadInput(f"{name}: has another kind of UNet; name a text-to-image Stable Diffusion 1 or 2")
        self._scheduler = load(
            diffusers.DDPMScheduler.from_pretrained, name, _CONTENTS, subfolder="scheduler"
        )
        self._prompt = _empty_prompt(name, device)
        self._taken: list[torch.Tensor] = []
        self._attach_hooks()

    def digest(self) -> str:
        return weights_digest(self._vae, self._unet)

    def features(self, rgb: Array, rows: int, columns: int) -> Array:
        """The stages side by side (rows, columns, C), float32 and not of unit length."""
        import torch
        from torch.nn.functional import interpolate

        size_px = columns * _PX_PER_PATCH, rows * _PX_PER_PATCH
        pixels = cv2.resize(rgb, size_px, interpolation=cv2.INTER_LANCZOS4) / np.float32(127.5) - 1
        device, dtype = self._unet.device, self._unet.dtype
        with running(self._name, device):
            tensor = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(device, dtype)
            latent = self._vae.encode(tensor).latent_dist.mean.float() * self._vae.config.scaling_factor
            generator = torch.Generator().manual_seed(_NOISE_SEED)
            noise = torch.randn(1, latent.shape[1], _NOISE_SIDE, _NOISE_SIDE, generator=generator)
            noise = interpolate(noise, latent.shape[2:], mode="bicubic").to(device)
            timestep = torch.tensor([_TIMESTEP], device=device)
            self._taken.clear()
            try:
                self._unet(
                    self._scheduler.add_noise(latent, noise, timestep).to(dtype), timestep, self._prompt
                )
            except _Enough:
                stages = [
                    interpolate(stage.float(), (rows, columns), mode="bilinear") for stage in self._taken
                ]
            return np.asarray(torch.cat(stages, dim=1)[0].permute(1, 2, 0).cpu().numpy())

    def _attach_hooks(self) -> None:
        """diffusers has FreeU, but chooses its blocks by resolution, where GeoAware-SC goes by width."""
        widths = self._unet.config.block_out_channels
        gains = dict(zip(sorted(set(widths), reverse=True), _FREE_U, strict=False))
        width = widths[-1]
        for stage in self._unet.up_blocks[:_STAGES]:
            for block in stage.resnets:
                is_taken = block is stage.resnets[-1]
                block.register_forward_pre_hook(partial(self._enter, width, gains.get(width), is_taken))
                width = block.out_channels

    def _enter(
        self, width: int, gains: tuple[float, Any] | None, is_taken: bool, _: Any, inputs: tuple[Any, ...]
    ) -> None:
        """A block's input is `width` channels from the block before, and then a skip from the encoder."""
        from diffusers.utils.torch_utils import fourier_filter

        joined = inputs[0]
        if gains:
            joined[:, : width // 2] *= gains[0]
            joined[:, width:] = fourier_filter(joined[:, width:].float(), threshold=1, scale=gains[1])
        if is_taken:
            self._taken.append(joined[:, :width])
            if len(self._taken) == _STAGES:
                raise _Enough


def _empty_prompt(name: str, device: "torch.device") -> "torch.Tensor":
    import transformers

    tokenizer = load(transformers.CLIPTokenizer.from_pretrained, name, _CONTENTS, subfolder="tokenizer")
    encoder = load_weights(transformers.CLIPTextModel, name, _CONTENTS, device, subfolder="text_encoder")
    length = encoder.config.max_position_embeddings
    tokens = tokenizer("", padding="max_length", max_length=length, return_tensors="pt").input_ids
    with running(name, device):
        prompt: torch.Tensor = encoder(tokens.to(device)).last_hidden_state
    return prompt

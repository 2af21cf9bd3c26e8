"""Between pictures (N, cameras, H, W, 3) and latents (N, channels, cameras × H / 8, W / 8)."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
import torch

from play_core.geometry.poses import Array
from play_core.perception.pretrained import load_weights, running

BASE_CONTENTS = "unet/ and vae/, as diffusers saves them"
_SIDE, _AT_ONCE = 8, 16


class Codec(Protocol):
    def encode(self, frames: Array, guides: Array | None = None) -> Array: ...

    def decode(self, latents: Array, guides: Array) -> Array:
        """Of frames that follow one another."""
        ...


class Patches:
    """The principal components of what each patch adds to its guide, which so keeps all of its detail."""

    def __init__(self, basis: Array) -> None:
        self.basis, self._inverse = basis, np.linalg.pinv(basis)

    @staticmethod
    def fitted(sample: Iterable[tuple[Array, Array]], channels: int) -> "Patches":
        moments = [(one := _patches(*pair).reshape(-1, 3 * _SIDE**2)).T @ one / len(one) for pair in sample]
        spreads, directions = np.linalg.eigh(np.mean(moments, axis=0, dtype=float))
        scale = np.sqrt(max(spreads[-channels:].mean(), 1e-6))
        return Patches((directions[:, -channels:] / scale).astype(np.float32))

    def encode(self, frames: Array, guides: Array | None = None) -> Array:
        return np.moveaxis(_patches(frames, guides) @ self.basis, -1, 1)

    def decode(self, latents: Array, guides: Array) -> Array:
        patches = (np.moveaxis(latents, 1, -1) @ self._inverse).reshape(
            len(latents), *latents.shape[2:], _SIDE, -1
        )
        return _bytes(patches.swapaxes(2, 3).reshape(guides.shape) + guides / 255)


class Autoencoder:
    """Stable Video Diffusion's own, which has no use for guides."""

    def __init__(self, base: str, device: torch.device) -> None:
        from diffusers import AutoencoderKLTemporalDecoder

        self._base = base
        self._model: Any = load_weights(
            AutoencoderKLTemporalDecoder, base, BASE_CONTENTS, device, subfolder="vae"
        )
        self._scale = self._model.config.scaling_factor

    def encode(self, frames: Array, guides: Array | None = None) -> Array:
        pictures = torch.from_numpy(frames).flatten(0, 1).permute(0, 3, 1, 2)
        with running(self._base, self._model.device):
            parts = [
                self._model.encode(self._there(one / 127.5 - 1)).latent_dist.mode()
                for one in pictures.split(_AT_ONCE)
            ]
        latents = torch.cat(parts).float().cpu().unflatten(0, frames.shape[:2])
        return np.asarray(self._scale * latents.transpose(1, 2).flatten(2, 3).numpy())

    def decode(self, latents: Array, guides: Array) -> Array:
        views = torch.from_numpy(latents / self._scale).chunk(guides.shape[1], dim=2)
        with running(self._base, self._model.device):
            pictures = torch.stack(
                [self._model.decode(self._there(one), len(one)).sample for one in views], dim=1
            )
        return _bytes(pictures.float().cpu().movedim(2, -1).numpy() / 2 + 0.5)

    def _there(self, values: torch.Tensor) -> torch.Tensor:
        return values.to(self._model.device, self._model.dtype)


def _patches(frames: Array, guides: Array | None) -> Array:
    added = (frames.astype(np.float32) - (128 if guides is None else guides)) / 255
    blocks = added.reshape(len(frames), -1, _SIDE, frames.shape[3] // _SIDE, 3 * _SIDE).swapaxes(2, 3)
    return blocks.reshape(*blocks.shape[:3], -1)


def _bytes(shares: Array) -> Array:
    return np.asarray(np.rint(255 * shares.clip(0, 1)), np.uint8)

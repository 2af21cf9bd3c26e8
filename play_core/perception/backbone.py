"""Image features from the chosen models. torch is imported on first use, so bad input is reported at once."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from play_core.collector import collector_paused
from play_core.errors import BadInput, PlayError
from play_core.geometry.poses import Array
from play_core.perception.dinov2 import Dinov2
from play_core.perception.stable_diffusion import StableDiffusion

if TYPE_CHECKING:
    import torch

_STABLE_DIFFUSION = "stable-diffusion-v1-5/stable-diffusion-v1-5"
# Layers 6, 9 and 12 of 12: the earlier ones know where a patch is, the last knows what it is.
_LAYER_FRACTIONS = (0.5, 0.75, 1.0)
# Noise has no content, so the main directions of its features are those that encode position.
_NOISE_SIDE_PATCHES = 24
_POSITION_DIRECTIONS = 32


class Backbone:
    """A DINOv2 model, alone or joined with Stable Diffusion, named as `model_sources` reads it.

    `device` is "auto" (CUDA when there is one) or a torch device. Models are loaded on first use, which
    raises BadInput if they cannot be had. Images are uint8 RGB, all of one size, with sides in multiples
    of `patch_size`.
    """

    def __init__(self, name: str, device: str = "auto") -> None:
        self.name = name
        self._sources = model_sources(name)
        self._device = device

    @property
    def patch_size(self) -> int:
        return self._dinov2.patch_size

    @cached_property
    def digest(self) -> str:
        """Equal for equal weights, so that features can be cached across processes."""
        return self._dinov2.digest() + (self._diffusion.digest() if self._diffusion else "")

    def load(self) -> None:
        """Load the models now, not on first use. Raises BadInput."""
        _ = self._dinov2, self._diffusion

    def patch_features(self, images: Array | Sequence[Array], *, last_layer: bool = False) -> Array:
        """Unit float32 features (B, h, w, C), one for each patch.

        Three layers are joined, and what they say about position in the image is removed; `last_layer`
        gives the model's plain output instead. Stable Diffusion's features weigh as much as all of DINOv2's.
        """
        batch = self._checked(images)
        if last_layer:
            return self._joined(batch, (1.0,))
        features = self._joined(batch, _LAYER_FRACTIONS)
        flat = features.reshape(-1, features.shape[-1])
        flat -= flat @ self._position_basis.T @ self._position_basis
        return self._unit(features)

    def _checked(self, images: Array | Sequence[Array]) -> Array:
        batch = np.asarray(images)
        if batch.ndim != 4 or any(side == 0 or side % self.patch_size for side in batch.shape[1:3]):
            raise ValueError(
                f"expected RGB images with sides in multiples of {self.patch_size}: {batch.shape}"
            )
        return batch

    def _joined(self, images: Array, fractions: Sequence[float]) -> Array:
        layers = self._unit(self._dinov2.patch_tokens(images, fractions))
        count, rows, columns, depth, width = layers.shape
        features = layers.reshape(count, rows, columns, depth * width)
        features /= np.float32(np.sqrt(depth))
        if self._diffusion is None:
            return features
        diffused = np.stack([self._diffusion.features(image, rows, columns) for image in images])
        return self._unit(np.concatenate([features, self._unit(diffused)], axis=-1))

    def _unit(self, vectors: Array) -> Array:
        lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
        if not np.isfinite(lengths).all():
            raise PlayError(f"{self.name}: gives features that are not finite; its weights may be damaged")
        vectors /= np.maximum(lengths, 1e-12)
        return vectors

    @cached_property
    def _position_basis(self) -> Array:
        side = _NOISE_SIDE_PATCHES * self.patch_size
        noise = np.random.default_rng(0).integers(0, 256, (1, side, side, 3), dtype=np.uint8)
        features = self._joined(noise, _LAYER_FRACTIONS).reshape(_NOISE_SIDE_PATCHES**2, -1)
        return np.asarray(np.linalg.svd(features, full_matrices=False)[2][:_POSITION_DIRECTIONS])

    @cached_property
    def _dinov2(self) -> Dinov2:
        with collector_paused():
            return Dinov2(self._sources[0], choose_device(self._device))

    @cached_property
    def _diffusion(self) -> StableDiffusion | None:
        return StableDiffusion(self._sources[1], choose_device(self._device)) if self._sources[1:] else None


def model_sources(name: str) -> tuple[str, ...]:
    """The hub name or folder of the DINOv2 model and, if one follows a `+`, of the Stable Diffusion model.

    `dinov2-SIZE` is short for `facebook/dinov2-SIZE`, and `sd` for Stable Diffusion 1.5. Raises BadInput.
    """
    parts = [name] if name and _is_folder(name) else name.split("+")
    if len(parts) > 2 or not all(parts) or (parts[0] == "sd" and not _is_folder("sd")):
        raise BadInput(
            f"backbone {name!r}: give a DINOv2 model, or one and then Stable Diffusion, "
            "as in dinov2-small or dinov2-base+sd"
        )
    return tuple(map(_in_full, parts))


def _in_full(name: str) -> str:
    if "/" in name or _is_folder(name):
        return name
    if name.startswith("dinov2-"):
        return f"facebook/{name}"
    return _STABLE_DIFFUSION if name == "sd" else name


def _is_folder(name: str) -> bool:
    try:
        return Path(name).expanduser().is_dir()
    except (OSError, RuntimeError):
        raise BadInput(
            f"backbone {name:.80}: is neither a model's name nor a folder that can be read"
        ) from None


def choose_device(name: str) -> "torch.device":
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise BadInput(f"device: {name!r} is not available; use auto or cpu") from None

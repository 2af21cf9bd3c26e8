"""DINOv2 patch features. torch is imported on first use, so that bad input is reported without waiting."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from play_core.errors import BadInput, PlayError
from play_core.geometry.poses import Array

if TYPE_CHECKING:
    import torch

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)
# Layers 6, 9 and 12 of 12: the earlier ones know where a patch is, the last knows what it is.
_LAYER_FRACTIONS = (0.5, 0.75, 1.0)
# Noise has no content, so the main directions of its features are those that encode position.
_NOISE_SIDE_PATCHES = 24
_POSITION_DIRECTIONS = 32
# Bounds the memory of one forward pass, however many images are given.
_BATCH_PATCHES = 4096


class Backbone:
    """A DINOv2 model, named as on the Hugging Face hub or by its folder, and loaded on first use.

    `device` is "auto" (CUDA when there is one) or a torch device. Using a model that cannot be had
    raises BadInput.
    """

    def __init__(self, name: str, device: str = "auto") -> None:
        self.name = name
        self._device = device

    @property
    def patch_size(self) -> int:
        return int(self._model.config.patch_size)

    def patch_features(self, images: Array | Sequence[Array], *, last_layer: bool = False) -> Array:
        """Unit float32 features (B, h, w, C) of B same-size uint8 RGB images, one for each patch.

        The sides must be multiples of `patch_size`. Three layers are joined, and what they say about
        position in the image is removed; `last_layer` gives the model's plain output instead.
        """
        batch = np.asarray(images)
        if batch.ndim != 4 or any(side == 0 or side % self.patch_size for side in batch.shape[1:3]):
            raise ValueError(
                f"expected RGB images with sides in multiples of {self.patch_size}: {batch.shape}"
            )
        if last_layer:
            return self._layers(batch, (1.0,))
        features = self._layers(batch, _LAYER_FRACTIONS)
        flat = features.reshape(-1, features.shape[-1])
        flat -= flat @ self._position_basis.T @ self._position_basis
        return _unit(features)

    def summaries(self, images: Array | Sequence[Array]) -> Array:
        """Unit float32 features (B, C) of B whole same-size uint8 RGB images: the last layer's class token."""
        import torch

        model, batch = self._model, np.asarray(images)
        step = max(1, _BATCH_PATCHES * self.patch_size**2 // (batch.shape[1] * batch.shape[2]))
        tokens = np.empty((len(batch), model.config.hidden_size), np.float32)
        for start in range(0, len(batch), step):
            pixels = (batch[start : start + step] / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_STD
            tensor = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(model.device, model.dtype)
            with torch.inference_mode():
                tokens[start : start + step] = model(pixel_values=tensor).pooler_output.float().cpu().numpy()
        return _unit(tokens)

    @cached_property
    def _position_basis(self) -> Array:
        side = _NOISE_SIDE_PATCHES * self.patch_size
        noise = np.random.default_rng(0).integers(0, 256, (1, side, side, 3), dtype=np.uint8)
        features = self._layers(noise, _LAYER_FRACTIONS).reshape(_NOISE_SIDE_PATCHES**2, -1)
        return np.asarray(np.linalg.svd(features, full_matrices=False)[2][:_POSITION_DIRECTIONS])

    def _layers(self, images: Array, fractions: Sequence[float]) -> Array:
        """The unit features of the layers at those fractions of the model's depth, side by side."""
        import torch

        model = self._model
        rows, columns = (side // self.patch_size for side in images.shape[1:3])
        step = max(1, _BATCH_PATCHES // (rows * columns))
        features = np.empty(
            (len(images), rows, columns, len(fractions), model.config.hidden_size), np.float32
        )
        for start in range(0, len(images), step):
            pixels = (images[start : start + step] / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_STD
            tensor = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(model.device, model.dtype)
            try:
                with torch.inference_mode():
                    states = model(pixel_values=tensor, output_hidden_states=True).hidden_states
                    for index, fraction in enumerate(fractions):
                        # The class token, and any register tokens, come before the patches.
                        tokens = states[round(fraction * (len(states) - 1))][:, -rows * columns :]
                        grid = model.layernorm(tokens).float().unflatten(1, (rows, columns))
                        features[start : start + step, :, :, index] = grid.cpu().numpy()
            except torch.OutOfMemoryError:
                raise PlayError(f"{self.name}: {model.device} is out of memory; use device cpu") from None
        if not np.isfinite(features).all():
            raise PlayError(f"{self.name}: gives features that are not finite; its weights may be damaged")
        return _unit(features).reshape(*features.shape[:3], len(fractions) * model.config.hidden_size)

    @cached_property
    def _model(self) -> Any:
        device = choose_device(self._device)
        return _load(self.name).to(device, _choose_precision(device)).eval()


def _unit(vectors: Array) -> Array:
    vectors /= np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return vectors


def choose_device(name: str) -> "torch.device":
    import torch

    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise BadInput(f"device: {name!r} is not available; use auto or cpu") from None


def _choose_precision(device: "torch.device") -> "torch.dtype":
    """bfloat16 where the hardware has it. Emulated, it is several times slower than float32."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32


def _load(name: str) -> Any:
    """The model from its folder or the local cache, and from the hub only when it is in neither."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    is_folder = Path(name).expanduser().is_dir()
    source = str(Path(name).expanduser()) if is_folder else name
    for local_only in (True,) if is_folder else (True, False):
        try:
            with warnings.catch_warnings(action="ignore"):
                model = transformers.AutoModel.from_pretrained(
                    source, local_files_only=local_only, use_safetensors=True, trust_remote_code=False
                )
        except Exception as error:  # The hub, its HTTP client and safetensors share no base class.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            continue
        if not model.config.model_type.startswith("dinov2"):
            raise BadInput(f"{name}: is a {model.config.model_type} model; name a DINOv2 model")
        return model
    raise BadInput(
        f"{name}: cannot load the model; check the name and the network, or name a folder with "
        f"config.json and model.safetensors ({cause:.120})"
    )

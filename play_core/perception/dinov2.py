"""The tokens of a DINOv2 model of any size, with or without registers."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.perception.pretrained import load, load_weights, running, weights_digest

if TYPE_CHECKING:
    import torch

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)
# Bounds the memory of one forward pass, however many images are given.
_BATCH_PATCHES = 4096
_CONTENTS = "config.json and model.safetensors"


class Dinov2:
    """Takes batches (B, H, W, 3) of uint8 RGB images, and gives float32 tokens of any length."""

    def __init__(self, name: str, device: "torch.device") -> None:
        import transformers

        config = load(transformers.AutoConfig.from_pretrained, name, _CONTENTS, trust_remote_code=False)
        if not config.model_type.startswith("dinov2"):
            raise BadInput(f"{name}: is a {config.model_type} model; name a DINOv2 model")
        self._name = name
        self._model = load_weights(transformers.AutoModel, name, _CONTENTS, device, trust_remote_code=False)
        self.patch_size = int(config.patch_size)

    def digest(self) -> str:
        return weights_digest(self._model)

    def patch_tokens(self, images: Array, fractions: Sequence[float]) -> Array:
        """(B, h, w, L, C): the layers at those fractions of the model's depth."""
        rows, columns = (side // self.patch_size for side in images.shape[1:3])
        tokens = np.empty(
            (len(images), rows, columns, len(fractions), self._model.config.hidden_size), np.float32
        )
        for batch, states in self._passes(images):
            for index, fraction in enumerate(fractions):
                # The class token, and any register tokens, come before the patches.
                patches = states[round(fraction * (len(states) - 1))][:, -rows * columns :]
                tokens[batch, :, :, index] = self._normed(patches.unflatten(1, (rows, columns)))
        return tokens

    def _passes(self, images: Array) -> Iterator[tuple[slice, Sequence["torch.Tensor"]]]:
        """Some of the images at a time, with their tokens before the first layer and after each."""
        import torch

        model = self._model
        step = max(1, _BATCH_PATCHES * self.patch_size**2 // (images.shape[1] * images.shape[2]))
        for start in range(0, len(images), step):
            batch = slice(start, start + step)
            pixels = (images[batch] / np.float32(255) - _IMAGENET_MEAN) / _IMAGENET_STD
            with running(self._name, model.device):
                tensor = torch.from_numpy(pixels).permute(0, 3, 1, 2).to(model.device, model.dtype)
                states = model(pixel_values=tensor, output_hidden_states=True).hidden_states
            yield batch, states

    def _normed(self, tokens: "torch.Tensor") -> Array:
        with running(self._name, tokens.device):
            return np.asarray(self._model.layernorm(tokens).float().cpu().numpy())

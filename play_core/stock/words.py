"""Says which thing some words mean, by a model of pictures and text such as SigLIP."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import cv2
import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.backbone import choose_device
from play_core.perception.layout import Region
from play_core.perception.looks import crops_of
from play_core.perception.pretrained import load, load_weights, running
from play_core.sensing import Observation

_CONTENTS = "config.json, model.safetensors, tokenizer.json and tokenizer_config.json"
_PROMPT, _ANYTHING = "a photo of a {}.", "thing"
# A thing must suit the words better than it suits any thing, less this, in logits.
_SLACK = 2.0


class Words:
    """The model is loaded when it is first needed, which it is not for the demos' own names."""

    def __init__(self, name: str, device: str) -> None:
        self._name, self._device = name, device

    def choose(self, phrase: str, regions: Mapping[str, Region], scene: Observation) -> str:
        """The name of the best of the regions, or else empty."""
        if not regions:
            return ""
        logits = np.array([self.logits([phrase, _ANYTHING], one, scene) for one in regions.values()])
        best = logits[:, 0].argmax()
        return list(regions)[best] if logits[best, 0] > logits[best, 1] - _SLACK else ""

    def logits(self, phrases: list[str], region: Region, scene: Observation) -> Array:
        import torch

        model, tokenizer = _loaded(self._name, self._device)
        side_px, length = (
            model.config.vision_config.image_size,
            model.config.text_config.max_position_embeddings,
        )
        if not (
            crops := [cv2.resize(rgb, (side_px, side_px)) for rgb, _ in crops_of(region, scene, side_px)]
        ):
            return np.full(len(phrases), -np.inf)
        texts = [_PROMPT.format(phrase) for phrase in phrases]
        tokens = tokenizer(
            texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        pixels = torch.from_numpy(np.array(crops)).permute(0, 3, 1, 2) / 127.5 - 1
        with running(self._name, model.device):
            answer = model(tokens["input_ids"].to(model.device), pixels.to(model.device, model.dtype))
        return np.asarray(answer.logits_per_image.float().mean(dim=0).cpu().numpy())


@cache
def _loaded(name: str, device: str) -> tuple[Any, Any]:
    import transformers

    model = load_weights(
        transformers.AutoModel, name, _CONTENTS, choose_device(device), trust_remote_code=False
    )
    # This one reads tokenizer.json, and so needs no SentencePiece.
    return model, load(transformers.PreTrainedTokenizerFast.from_pretrained, name, _CONTENTS)

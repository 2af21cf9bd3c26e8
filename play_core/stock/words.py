"""Says which thing some words mean, by a model of pictures and text such as SigLIP."""

from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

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
_FAVOUR = 2.0


class Words:
    """The model is loaded when it is first needed, which it is not for the demos' own names."""

    def __init__(self, name: str, device: str) -> None:
        self._name, self._device = name, device
        self._looks = WeakKeyDictionary[Region, Array | None]()

    def choose(
        self, phrase: str, regions: Mapping[str, Region], scene: Observation, favoured: Collection[str]
    ) -> str:
        """The name of the best of the regions, or else empty. The `favoured` win a close call."""
        self._looks.update(
            {one: self._look(one, scene) for one in regions.values() if one not in self._looks}
        )
        looks = {name: look for name, one in regions.items() if (look := self._looks[one]) is not None}
        if not looks:
            return ""
        meanings = np.array([_meaning(self._name, self._device, one) for one in (phrase, _ANYTHING)])
        logits = np.array([*looks.values()]) @ meanings.T
        best = (logits[:, 0] + _FAVOUR * np.isin([*looks], [*favoured])).argmax()
        return list(looks)[best] if logits[best, 0] > logits[best, 1] - _SLACK else ""

    def _look(self, region: Region, scene: Observation) -> Array | None:
        """The mean of its pictures' embeddings, if it is in any."""
        import torch

        model = _loaded(self._name, self._device)[0]
        side_px = model.config.vision_config.image_size
        crops = [cv2.resize(rgb, (side_px, side_px)) for rgb, _ in crops_of(region, scene, side_px)]
        if not crops:
            return None
        pixels = torch.from_numpy(np.array(crops)).permute(0, 3, 1, 2) / 127.5 - 1
        with running(self._name, model.device):
            return _mean_direction(model.get_image_features(pixels.to(model.device, model.dtype)))


@lru_cache(maxsize=256)
def _meaning(name: str, device: str, phrase: str) -> Array:
    """Scaled so that its product with a picture's embedding is a logit."""
    model, tokenizer = _loaded(name, device)
    length = model.config.text_config.max_position_embeddings
    tokens = tokenizer(
        _PROMPT.format(phrase), padding="max_length", max_length=length, truncation=True, return_tensors="pt"
    )
    with running(name, model.device):
        answer = model.get_text_features(tokens["input_ids"].to(model.device))
        return _mean_direction(answer) * float(model.logit_scale.exp())


def _mean_direction(answer: Any) -> Array:
    embeddings = answer.pooler_output.float()
    return np.asarray((embeddings / embeddings.norm(dim=-1, keepdim=True)).mean(dim=0).cpu().numpy())


@cache
def _loaded(name: str, device: str) -> tuple[Any, Any]:
    import transformers

    model = load_weights(
        transformers.AutoModel, name, _CONTENTS, choose_device(device), trust_remote_code=False
    )
    # This one reads tokenizer.json, and so needs no SentencePiece.
    return model, load(transformers.PreTrainedTokenizerFast.from_pretrained, name, _CONTENTS)

"""Weights as safetensors, with a card that says what they are as JSON in the header."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from play_core.errors import BadInput
from play_core.files import Section, validate, write_atomically

Card = TypeVar("Card", bound=Section)
Part = TypeVar("Part", bound=nn.Module)
_HEADER = "robot_play"


def write_tensors(path: Path, card: Section, tensors: Mapping[str, Tensor]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(plain, {_HEADER: card.model_dump_json()}))


def read_tensors(path: Path, kind: type[Card], command: str) -> tuple[Card, dict[str, Tensor]]:
    """Of a file that `command` has written. Raises BadInput."""
    if not path.is_file():
        raise BadInput(f"{path}: no such file; `{command}` writes it")
    try:
        with safetensors.safe_open(path, "pt") as file:
            content = json.loads((file.metadata() or {})[_HEADER])
            version, names = content["format_version"], file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, OSError, ValueError, KeyError, TypeError):
        raise BadInput(f"{path}: is not a whole checkpoint of `{command}`") from None
    if version != (known := kind.model_fields["format_version"].default):
        raise BadInput(f"{path}: format_version: is {version}, not {known}; upgrade robot_play")
    if any(tensor.dtype not in (torch.float32, torch.float64) for tensor in tensors.values()):
        raise BadInput(f"{path}: holds weights that are not float32; give the file that `{command}` wrote")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise BadInput(f"{path}: holds a weight that is not a finite number; train it again")
    return validate(kind, content, path), tensors


def with_weights(make: Callable[[], Part], weights: Mapping[str, Tensor], complaint: str) -> Part:
    """A network that is ready to run. Raises BadInput, with the complaint, if they do not fit it."""
    # Takes no memory, whatever sizes the header claims.
    with torch.device("meta"):
        network = make()
    try:
        network.load_state_dict(weights, assign=True)
    except RuntimeError:
        raise BadInput(complaint) from None
    return network.float().eval()

"""A checkpoint's folder. Its weights are safetensors, with the card as JSON in their header."""

import json
from collections.abc import Mapping
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from play_core.errors import BadInput
from play_core.files import validate, write_atomically
from play_learn.policy.card import FORMAT_VERSION, Card
from play_learn.policy.network import Network

POLICY_FILE, TRAINING_FILE = "policy.safetensors", "training.safetensors"
_CARD = "robot_play"


def write_tensors(path: Path, card: Card, tensors: Mapping[str, Tensor]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(plain, {_CARD: card.model_dump_json()}))


def read_tensors(path: Path) -> tuple[Card, dict[str, Tensor]]:
    """Raises BadInput."""
    if not path.is_file():
        raise BadInput(f"{path}: no such file; `train policy` writes it")
    try:
        with safetensors.safe_open(path, "pt") as file:
            content = json.loads((file.metadata() or {})[_CARD])
            version, names = content["format_version"], file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, OSError, ValueError, KeyError, TypeError):
        raise BadInput(f"{path}: is not a whole checkpoint of `train policy`") from None
    if version != FORMAT_VERSION:
        raise BadInput(f"{path}: format_version: is {version}, not {FORMAT_VERSION}; upgrade robot_play")
    if any(tensor.dtype not in (torch.float32, torch.float64) for tensor in tensors.values()):
        raise BadInput(f"{path}: holds weights that are not float32; give the file that `train policy` wrote")
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise BadInput(f"{path}: holds a weight that is not a finite number; train it again")
    return validate(Card, content, path), tensors


def policy_file(checkpoint: Path) -> Path:
    """A checkpoint may be named by its folder or by that file."""
    return checkpoint / POLICY_FILE if checkpoint.is_dir() else checkpoint


def load_policy(checkpoint: Path) -> tuple[Card, Network]:
    """Raises BadInput."""
    card, weights = read_tensors(path := policy_file(checkpoint))
    # Takes no memory, whatever sizes the header claims.
    with torch.device("meta"):
        network = Network(card)
    try:
        network.load_state_dict(weights, assign=True)
    except RuntimeError:
        raise BadInput(f"{path}: its weights are not a policy's; give {POLICY_FILE}") from None
    return card, network.float().eval()

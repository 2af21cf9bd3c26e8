"""A policy's checkpoint, which is a folder."""

from pathlib import Path

from play_learn.checkpoints import read_tensors, with_weights
from play_learn.policy.card import Card
from play_learn.policy.network import Network

POLICY_FILE, TRAINING_FILE = "policy.safetensors", "training.safetensors"
COMMAND = "train policy"


def policy_file(checkpoint: Path) -> Path:
    """A checkpoint may be named by its folder or by that file."""
    return checkpoint / POLICY_FILE if checkpoint.is_dir() else checkpoint


def load_policy(checkpoint: Path) -> tuple[Card, Network]:
    """Raises BadInput."""
    card, weights = read_tensors(path := policy_file(checkpoint), Card, COMMAND)
    complaint = f"{path}: its weights are not a policy's; give {POLICY_FILE}"
    return card, with_weights(lambda: Network(card), weights, complaint)

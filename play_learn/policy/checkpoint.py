"""A policy's checkpoint, which is a folder."""

from pathlib import Path

from play_core.files import file_in
from play_learn.checkpoints import read_tensors, with_weights
from play_learn.policy.card import Card
from play_learn.policy.network import Network

POLICY_FILE, TRAINING_FILE = "policy.safetensors", "training.safetensors"
COMMAND = "train policy"


def policy_file(checkpoint: Path) -> Path:
    return file_in(checkpoint, POLICY_FILE)


def load_policy(checkpoint: Path) -> tuple[Card, Network]:
    """Raises BadInput."""
    card, weights = read_tensors(path := policy_file(checkpoint), Card, COMMAND)
    complaint = f"{path}: its weights are not a policy's; give {POLICY_FILE}"
    return card, with_weights(lambda: Network(card), weights, complaint)

"""A dexterous policy's folder: one file, with the networks, the optimiser and the curve."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import NonNegativeInt
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor

from play_core.dexterity import DEXTEROUS_FILE, Assembly
from play_core.dexterity.hand import Hand
from play_core.dexterity.pilot import spaces_of
from play_core.dexterity.settings import DexterousSettings
from play_core.errors import BadInput
from play_core.files import Section, file_in
from play_core.geometry.poses import Array
from play_learn.checkpoints import read_tensors

COMMAND = "train dexterous"
WEIGHT = "weight."
_LOG_SPREAD = -0.7


class Point(Section):
    """Of the episodes that ended since the last. In play, `success` is the goals reached in one."""

    step: NonNegativeInt
    success: float
    tolerance_m: float


class Card(Section):
    """Attributes:
    origin: A digest of the weights that it began from, if any.
    demos: How many scripted ones it has imitated, and `demo_steps` how long those were in all.
    """

    format_version: Literal[1] = 1
    task: Literal["play"] | Assembly
    settings: DexterousSettings
    hand: Hand
    seed: NonNegativeInt
    origin: str = ""
    is_shaped: bool = False
    demos: NonNegativeInt = 0
    demo_steps: NonNegativeInt = 0
    curve: tuple[Point, ...] = ()

    @property
    def step(self) -> int:
        return self.curve[-1].step if self.curve else 0

    @property
    def steps(self) -> int:
        """That it is to have."""
        return self.settings.play_steps if self.task == "play" else self.settings.assemble_steps

    def differs_from(self, other: "Card") -> str:
        """What keeps training from going on from this one as the other, if anything."""
        mine, theirs = (
            one.model_dump(include={"task", "seed", "origin", "is_shaped", "demos"})
            | one.settings.model_dump(exclude={"hand", "play_steps", "assemble_steps", "environments"})
            for one in (self, other)
        )
        return "; ".join(
            "another --from" if name == "origin" else f"{name} {mine[name]}, not {theirs[name]}"
            for name in mine
            if mine[name] != theirs[name]
        )

    def require_hand(self, hand: Hand, source: Path) -> None:
        """Raises BadInput."""
        mine, theirs = (
            one.model_dump(exclude={"joints_digest"}) | {"urdf": one.joints_digest, "joints": one.joint_names}
            for one in (self.hand, hand)
        )
        if different := [name for name in mine if mine[name] != theirs[name]]:
            raise BadInput(
                f"{source}: is for another hand, {self.settings.hand}, which differs in "
                f"{', '.join(different)}; train this one from `{COMMAND} play` on"
            )


def network_options(card: Card) -> dict[str, Any]:
    layers = [card.settings.width] * 2
    return {
        "net_arch": {"pi": layers, "vf": layers},
        "activation_fn": torch.nn.ELU,
        "log_std_init": _LOG_SPREAD,
    }


def read_checkpoint(checkpoint: Path) -> tuple[Card, dict[str, Tensor]]:
    """Raises BadInput."""
    return read_tensors(file_in(checkpoint, DEXTEROUS_FILE), Card, COMMAND)


def digest_of_weights(tensors: Mapping[str, Tensor]) -> str:
    return hashlib.sha256(b"".join(tensors[name].numpy().tobytes() for name in sorted(tensors))).hexdigest()


def load_weights(network: ActorCriticPolicy, tensors: Mapping[str, Tensor], source: Path) -> None:
    """Raises BadInput."""
    try:
        network.load_state_dict(
            {name.removeprefix(WEIGHT): one for name, one in tensors.items() if name.startswith(WEIGHT)}
        )
    except RuntimeError:
        raise BadInput(f"{source}: its weights are not those of a policy for this hand and width") from None


def load_policy(checkpoint: Path) -> tuple[Card, Callable[[Array], Array]]:
    """With what gives the likeliest action for an observation. Raises BadInput."""
    card, tensors = read_checkpoint(checkpoint)
    network = ActorCriticPolicy(
        *spaces_of(card.hand), lambda _: 0.0, ortho_init=False, **network_options(card)
    )
    load_weights(network, tensors, checkpoint)
    return card, lambda observation: network.predict(observation, deterministic=True)[0]

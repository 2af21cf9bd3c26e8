"""PPO, by Stable-Baselines3, a rollout at a time, so that it can be stopped and resumed."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from play_core.dexterity import DEXTEROUS_FILE
from play_core.dexterity.goals import LOOSEST_M
from play_core.errors import BadInput, Interrupted
from play_core.geometry.poses import Array
from play_learn.checkpoints import write_tensors
from play_learn.dexterous.checkpoint import WEIGHT, Card, Point, load_weights, network_options

ROLLOUT = 4096
"""About this many steps are taken between updates."""
_BATCHES, _EPOCHS, _DISCOUNT = 8, 5, 0.97
_TIGHTEN_AT, _TIGHTER = 4.0, 0.95
_LAST_RATE, _TUNING_RATE = 0.1, 0.6
# The critic knows play's rewards. Until it knows the task's, it would only mislead the policy.
_CRITIC_ROLLOUTS = 3
_IMITATION_STEPS, _IMITATION_BATCH, _IMITATION_RATE, _IMITATED_LOG_SPREAD = 1500, 256, 3e-4, -1.6
_SAVE_EVERY_S = 20.0
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Learner:
    """An environment's `info` has `success` at an episode's end. In play, it has a `tolerance_m` to set."""

    def __init__(self, environments: VecEnv, card: Card, folder: Path) -> None:
        self.card, self._folder, self._environments = card, folder, environments
        self._rate = card.settings.learning_rate * (_TUNING_RATE if card.origin or card.demos else 1)
        self._rate_share = 1.0
        self._length = _BATCHES * max(ROLLOUT // _BATCHES // environments.num_envs, 2)
        self._ppo = PPO(
            "MlpPolicy", environments, lambda _: self._rate * self._rate_share, self._length,
            self._length * environments.num_envs // _BATCHES, _EPOCHS, _DISCOUNT,
            max_grad_norm=1.0, policy_kwargs=network_options(card), device="cpu",
            seed=(card.seed + card.step) % 2**32,
        )  # fmt: skip
        self._ppo.set_logger(Logger(None, []))
        self._network = self._ppo.policy

    def take(self, tensors: Mapping[str, Tensor], source: Path, resumes: bool) -> None:
        """Those weights and, if it `resumes`, that optimiser. Raises BadInput."""
        load_weights(self._network, tensors, source)
        for name, weight in self._network.named_parameters() if resumes else ():
            if f"step.{name}" in tensors:
                moments = {moment: tensors.get(f"{moment}.{name}") for moment in _MOMENTS}
                if any(one is None or one.shape not in (weight.shape, ()) for one in moments.values()):
                    raise BadInput(f"{source}: holds no training to resume; choose another --out")
                self._network.optimizer.state[weight] = moments

    def imitate(self, observations: Array, actions: Array) -> None:
        network, seen, wanted = self._network, torch.from_numpy(observations), torch.from_numpy(actions)
        optimiser = torch.optim.Adam(network.parameters(), _IMITATION_RATE)
        for rows in torch.randint(len(seen), (_IMITATION_STEPS, _IMITATION_BATCH)):
            optimiser.zero_grad()
            (network.get_distribution(seen[rows]).mode() - wanted[rows]).square().mean().backward()
            optimiser.step()
        network.log_std.data.clamp_(max=_IMITATED_LOG_SPREAD)
        self.card = self.card.model_copy(update={"demo_steps": len(seen)})

    def run(self, on_rollout: Callable[[Card], None]) -> None:
        """If `on_rollout` interrupts it, nothing is lost. After a kill, what it has missed is done again."""
        steps, due_s = self.card.steps, time.monotonic() + _SAVE_EVERY_S
        try:
            while self.card.step < steps:
                self._rate_share = 1 - (1 - _LAST_RATE) * self.card.step / steps
                self.card = self.card.model_copy(update={"curve": (*self.card.curve, self._roll())})
                on_rollout(self.card)
                if time.monotonic() > due_s:
                    self.save()
                    due_s = time.monotonic() + _SAVE_EVERY_S
        except (KeyboardInterrupt, Interrupted):
            self.save()
            raise
        self.save()

    def save(self, folder: Path | None = None) -> None:
        tensors = {WEIGHT + name: one for name, one in self._network.state_dict().items()}
        for name, weight in self._network.named_parameters():
            tensors |= {
                f"{moment}.{name}": one for moment, one in self._network.optimizer.state[weight].items()
            }
        (folder := folder or self._folder).mkdir(parents=True, exist_ok=True)
        write_tensors(folder / DEXTEROUS_FILE, self.card, tensors)

    def _roll(self) -> Point:
        card, successes = self.card, list[float]()
        last = card.curve[-1] if card.curve else Point(step=0, success=0, tolerance_m=LOOSEST_M)
        tolerance_m = card.settings.clearance_m
        if card.task == "play":
            tighter = _TIGHTER if last.success >= _TIGHTEN_AT else 1
            tolerance_m = max(last.tolerance_m * tighter, card.settings.tolerance_m)
            self._environments.set_attr("tolerance_m", tolerance_m)
        is_held = bool(card.origin or card.demos) and len(card.curve) < _CRITIC_ROLLOUTS
        for name, weight in self._network.named_parameters():
            weight.requires_grad = "value" in name or not is_held

        def note(rollout: dict[str, list[dict[str, float]]], _: object) -> bool:
            successes.extend(info["success"] for info in rollout["infos"] if "success" in info)
            return True

        self._ppo.learn(size := self._length * self._environments.num_envs, note, reset_num_timesteps=False)
        success = round(float(np.mean(successes)), 4) if successes else last.success
        return Point(step=last.step + size, success=success, tolerance_m=tolerance_m)

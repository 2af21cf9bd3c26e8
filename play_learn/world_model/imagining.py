"""Rollouts: of tableaux, step by step, and of pictures, a horizon at a time from their own last frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_learn.world_model.checkpoint import World
from play_learn.world_model.features import decoded, features_of
from play_learn.world_model.guide import Guide
from play_learn.world_model.reels import Reel, actions_of
from play_learn.world_model.start import Start
from play_learn.world_model.tableau import Tableau


class Imagination:
    """The same `seed` gives the same rollouts."""

    def __init__(self, world: World, seed: int) -> None:
        self.world, self._card = world, world.card
        self._generator = torch.Generator().manual_seed(seed)

    def first(self, start: Start) -> Tableau:
        return Tableau.at(start, self._card.things, self._card.opening_m)

    @torch.inference_mode()
    def step(self, tableaux: Sequence[Tableau], hand: Array, grasping: bool) -> list[Tableau]:
        """Each with a draw of its own."""
        told = [one.told(hand, grasping) for one in tableaux]
        if all(one.is_quiet for one in told):
            return [
                one.changed(replace(one.last, shifts_m=0 * one.last.shifts_m, is_pressed=False, risk=0.0))
                for one in told
            ]
        features = torch.from_numpy(np.array([features_of(one) for one in told]))
        drawn, risks = self.world.dynamics.sample(features, self._generator)
        return [
            one.changed(replace(decoded(own, one, self._card.opening_m), risk=risk))
            for one, own, risk in zip(told, drawn.numpy(), risks.tolist(), strict=True)
        ]

    def follow(self, now: Tableau, hands: Array, grasping: Array) -> list[Tableau]:
        """One after each of those commands."""
        return [
            now := self.step([now], hand, bool(own))[0] for hand, own in zip(hands, grasping, strict=True)
        ]

    @torch.inference_mode()
    def reward(self, task: str, tableaux: Sequence[Tableau]) -> Array:
        """The chance that the judge would call it done in each."""
        logits = self.world.dynamics.reward(
            torch.from_numpy(np.array([features_of(one) for one in tableaux]))
        )
        return np.asarray(logits[:, list(self._card.tasks).index(task)].double().sigmoid().numpy())

    def film(self, given: Array, guides: Array, actions: Array) -> Iterator[Array]:
        """The frames after the `given` ones, a horizon at a time. `guides` and `actions` are for all."""
        world, settings, count = self.world, self._card.settings, len(given)
        rows = np.arange(count - settings.history, count).clip(0)
        history = torch.from_numpy(world.codec.encode(given[rows], guides[rows])).to(world.device)
        for first in range(count, len(actions), settings.horizon):
            rows = np.arange(first - settings.history, first + settings.horizon).clip(0, len(actions) - 1)
            own = guides[rows[settings.history :]]
            told, guided = (
                torch.from_numpy(one).to(world.device) for one in (actions[rows], world.codec.encode(own))
            )
            with torch.inference_mode():
                given_all = history[None], guided[None], world.sketch.draw(told)[None], told[None]
                latents = world.video.sample(*given_all, self._generator)[0]
                history = torch.cat([history, latents])[-settings.history :]
            yield world.codec.decode(latents.cpu().numpy(), own)[: len(actions) - first]

    def staged(self, reel: Reel) -> tuple[Array, Array]:
        """The guides and the actions for an episode, from its first view and its commands alone.

        Raises BadInput if it does not fit the model.
        """
        card, motion = self._card, reel.motion
        if reel.cameras != card.cameras:
            raise BadInput(
                f"has the cameras {', '.join(reel.cameras)}, and the model {', '.join(card.cameras)}"
            )
        if not (reel.story and card.things):
            return np.broadcast_to(
                reel.frames[:1], (len(motion.targets), *reel.frames.shape[1:])
            ), reel.actions
        tableaux = self.follow(self.first(reel.story.start), motion.targets, motion.grasping)
        return self.conditions(Guide(reel.story.start, card.size), tableaux)

    @staticmethod
    def conditions(guide: Guide, tableaux: Sequence[Tableau]) -> tuple[Array, Array]:
        """The guides and the actions."""
        hands, widths_m = (
            np.array([one.hand for one in tableaux]),
            np.array([one.last.width_m for one in tableaux]),
        )
        return np.array([guide.pictures(one) for one in tableaux]), actions_of(hands, widths_m)

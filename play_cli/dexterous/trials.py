"""Refereed trials of an assembly, as a worker runs them."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from play_core.dexterity import Assembly
from play_core.dexterity.hand import PERIOD_S, Hand
from play_core.dexterity.settings import DexterousSettings
from play_core.geometry.poses import Array
from play_core.video import VideoWriter
from play_learn.dexterous.checkpoint import load_policy
from play_rigs.dexterity.environments import AssembleEnv, trial_seed
from play_rigs.dexterity.film import SIZE
from play_rigs.dexterity.script import scripted_action


@dataclass(frozen=True)
class Trials:
    """Of the checkpoint or, with none, of the script. The starts go by the `seed` and the `spread` alone."""

    checkpoint: Path | None
    task: Assembly
    settings: DexterousSettings
    hand: Hand
    seed: int
    count: int

    def run(self, video: Path | None = None) -> list[bool]:
        mode = "rgb_array" if video else None
        with ExitStack() as stack:
            world = stack.enter_context(
                AssembleEnv(self.task, settings=self.settings, hand=self.hand, render_mode=mode)
            )
            act: Callable[[Array], Array] = (
                load_policy(self.checkpoint)[1] if self.checkpoint else lambda _: scripted_action(world)
            )
            film = video and stack.enter_context(closing(VideoWriter(video, SIZE, round(1 / PERIOD_S))))
            outcomes = []
            for number in range(self.count):
                observation, info = world.reset(seed=trial_seed(self.seed, number))
                while "success" not in info:
                    observation, *_, info = world.step(act(observation))
                    if film:
                        film.write(world.render())
                outcomes.append(info["success"])
        return outcomes

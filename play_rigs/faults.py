"""`faults.yaml` in a simulated session's folder: what is to go wrong with the cameras, for rehearsal."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from play_core.errors import BadInput, CameraFault
from play_core.files import Section, load_yaml
from play_core.sensing import Observation

FAULTS_FILE = "faults.yaml"
_DARK_SHARE = 0.05


class Faults(Section):
    """They affect snapshots, and not the streams. `bumped_deg` turns cameras about their own y axes."""

    lost: tuple[str, ...] = ()
    dark: bool = False
    bumped_deg: dict[str, float] = {}  # noqa: RUF012

    def check(self) -> None:
        for name in self.lost:
            raise CameraFault(f"camera {name}: is silent, as {FAULTS_FILE} says")

    def dimmed(self, observation: Observation) -> Observation:
        if not self.dark:
            return observation
        views = {
            name: replace(view, rgb=(view.rgb * _DARK_SHARE).astype(np.uint8))
            for name, view in observation.views.items()
        }
        return replace(observation, views=views)


def read_faults(folder: Path, cameras: Collection[str]) -> Faults:
    """The file may come and go at any time."""
    try:
        faults = load_yaml(Faults, folder / FAULTS_FILE)
    except BadInput:
        if (folder / FAULTS_FILE).exists():
            raise
        return Faults()
    for name in sorted({*faults.lost, *faults.bumped_deg} - {*cameras}):
        raise BadInput(
            f"{folder / FAULTS_FILE}: no camera is called {name}; choose from {', '.join(cameras)}"
        )
    return faults

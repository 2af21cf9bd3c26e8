"""The simulator as a play session uses it: with a referee, and a scene that lasts from run to run."""

import json
from collections.abc import Sequence
from pathlib import Path

from play_core.errors import BadInput
from play_core.facts import Fact, Truth
from play_core.files import read_text, write_atomically
from play_core.sensing import Observation
from play_core.settings import RecordingSettings
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.referee import Referee
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene
from play_rigs.streams import Streams


class Simulation(MujocoRig):
    """Goes on from the state in `folder`, and saves it there at each snapshot and on closing."""

    def __init__(self, rig: SimulatedRigFile, recording: RecordingSettings, seed: int, folder: Path) -> None:
        scene = load_scene(rig.scene)
        streams = Streams.of(recording)
        super().__init__(scene, load_robot(rig.robot), seed, streams=streams, real_time=rig.real_time)
        self._referee = Referee(scene, self)
        self._state_file = folder / "simulator.json"
        if self._state_file.exists():
            text = read_text(self._state_file)
            try:
                self.restore_state(json.loads(text))
            except (json.JSONDecodeError, BadInput) as error:
                raise BadInput(f"{self._state_file}: {error}; deleting it lays the scene out anew") from None

    def ask_referee(self, facts: Sequence[Fact]) -> list[Truth]:
        return [self._referee.holds(fact) for fact in facts]

    def observe(self) -> Observation:
        self._save()
        return super().observe()

    def close(self) -> None:
        try:
            self._save()
        finally:
            super().close()

    def _save(self) -> None:
        write_atomically(self._state_file, json.dumps(self.save_state()))

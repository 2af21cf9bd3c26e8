"""The simulator as a play session uses it: with a referee, and a scene that lasts from run to run."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from scipy.spatial.transform import Rotation

from play_core.errors import BadInput, PlayError
from play_core.facts import Fact, Truth
from play_core.files import write_atomically
from play_core.geometry.poses import make_pose
from play_core.sensing import ArmState, Observation
from play_core.settings import RecordingSettings
from play_rigs.faults import read_faults
from play_rigs.gazebo.rig import GazeboRig
from play_rigs.mujoco.rig import MujocoRig
from play_rigs.referee import Referee
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.robot import load_robot
from play_rigs.saved_state import FRESH_START, STATE_FILE, saved_state
from play_rigs.scene import load_scene
from play_rigs.streams import Streams


class Simulation:
    """The rig file's simulator, with its truth behind the referee.

    It goes on from the state in `folder`, and saves it there at each snapshot and on closing.
    """

    def __init__(self, rig: SimulatedRigFile, recording: RecordingSettings, seed: int, folder: Path) -> None:
        scene, saved = load_scene(rig.scene), saved_state(rig, folder)
        simulator = GazeboRig if rig.kind == "gazebo" else MujocoRig
        self._rig = simulator(
            scene, load_robot(rig.robot), seed, streams=Streams.of(recording), real_time=rig.real_time
        )
        self.state, self.follow, self.grip = self._rig.state, self._rig.follow, self._rig.grip
        self._referee = Referee(scene, self._rig)
        self._kind, self._state_file, self._cameras = rig.kind, folder / STATE_FILE, list(scene.cameras)
        self._watch = self._rig.watch(folder) if isinstance(self._rig, MujocoRig) else None
        self.on_state: Callable[[ArmState], None] | None = None
        self._rig.on_state = self._on_state
        if saved is not None:
            try:
                self._rig.restore_state(saved)
            except BadInput as error:
                self._rig.close()
                raise BadInput(f"{self._state_file}: {error}; {FRESH_START}") from None

    @property
    def on_frames(self) -> Callable[[Observation], None] | None:
        return self._rig.on_frames

    @on_frames.setter
    def on_frames(self, listener: Callable[[Observation], None] | None) -> None:
        self._rig.on_frames = listener

    def ask_referee(self, facts: Sequence[Fact]) -> list[Truth]:
        return [self._referee.holds(fact) for fact in facts]

    def observe(self) -> Observation:
        self._save()
        faults = read_faults(self._state_file.parent, self._cameras)
        if self._watch:
            self._watch.is_blind = faults.dark or bool(faults.lost)
        faults.check()
        if isinstance(self._rig, MujocoRig):
            self._rig.knocks = {
                name: make_pose([0, 0, 0], Rotation.from_euler("y", degrees, degrees=True))
                for name, degrees in faults.bumped_deg.items()
            }
        return faults.dimmed(self._rig.observe())

    def close(self) -> None:
        try:
            self._save()
        finally:
            self._rig.close()

    def _on_state(self, state: ArmState) -> None:
        if self._watch:
            self._watch.see(state)
        if self.on_state:
            self.on_state(state)

    def _save(self) -> None:
        try:
            write_atomically(
                self._state_file, json.dumps({"simulator": self._kind, **self._rig.save_state()})
            )
        except OSError as error:
            raise PlayError(
                f"{self._state_file}: cannot be written: {error.strerror}; make room, and resume"
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

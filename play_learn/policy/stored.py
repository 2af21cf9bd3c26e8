"""The policies in a session's folder, of which the play loop names one at a time."""

from collections.abc import Collection, Sequence
from pathlib import Path

from play_core.demos.task import Tasks
from play_core.errors import BadInput
from play_core.geometry.poses import Array
from play_core.perception.anchors import Perception
from play_core.policy import LEARNED, Proposal
from play_core.sensing import ArmState, Observation
from play_learn.policy.acting import LearnedPolicy
from play_learn.policy.checkpoint import load_policy


class StoredPolicies:
    """Implements `Steering`, and holds only the policy that was named last."""

    def __init__(
        self,
        folder: Path,
        tasks: Tasks,
        perception: Perception,
        moving_cameras: Collection[str],
        empty_width_m: float,
    ) -> None:
        self._folder, self._setting = folder, (tasks, perception, moving_cameras, empty_width_m)
        self._name = ""
        self._policy: LearnedPolicy | None = None

    def propose(
        self, task: str, demos: Sequence[str], scene: Observation, start: Array, covered: Array | None = None
    ) -> Proposal:
        files = {LEARNED + file.stem: file for file in self._folder.glob("*.safetensors")}
        if len(demos) != 1 or demos[0] not in files:
            raise BadInput(
                f"demos: give one of {', '.join(files) or 'the policies, of which there is none yet'}"
            )
        if demos[0] != self._name:
            card, network = load_policy(files[demos[0]])
            self._policy, self._name = LearnedPolicy(card, network, *self._setting), demos[0]
        return self._acting().propose(task, demos, scene, start)

    def see(self, frames: Observation) -> None:
        if self._policy:
            self._policy.see(frames)

    def steer(self, taken: int | None, state: ArmState) -> Proposal:
        return self._acting().steer(taken, state)

    def proceed(self, taken: int | None, scene: Observation, state: ArmState) -> Proposal:
        return self._acting().proceed(taken, scene, state)

    def _acting(self) -> LearnedPolicy:
        if self._policy is None:
            raise BadInput("taken: no option is running")
        return self._policy

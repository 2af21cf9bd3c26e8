"""Records one showing: the keys for the gripper, start and stop."""

import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from play_cli.keys import ESCAPE, SPACE
from play_cli.teach.person import Person, menu
from play_core.demos.trajectory import Trajectory
from play_core.errors import PlayError
from play_core.teaching.recording import Recording
from play_core.teaching.replay import is_open
from play_core.teaching.teleoperation import Teleoperation, start_fault
from play_core.teaching.tidying import UnusableRecording
from play_nodes.terminal import say

if TYPE_CHECKING:
    from play_nodes.outside.rig import RealRig

_PERIOD_S = 0.02
# A gripper's width is reported late, and a release at the very end must still show.
_TAIL_S = 0.5
_GRIPPER = {"g": "close or open the gripper"}


class Take:
    """The gripper works in a thread of its own, so that sampling goes on while it moves."""

    def __init__(
        self, real: "RealRig", teleoperation: Teleoperation, force_n: float, max_gap_s: float, person: Person
    ) -> None:
        self._real = real
        self._teleoperation = teleoperation
        self._force_n = force_n
        self._max_gap_s = max_gap_s
        self._person = person
        self._gripping: Future[None] | None = None
        self._has_closed = False

    def record(self, save: Callable[[Trajectory], None]) -> None:
        """Raises UnusableRecording. Once the person has stopped it, nothing keeps it from `save`."""
        with ThreadPoolExecutor(1) as gripper:
            self._await_start(gripper)
            real = self._real
            recording = Recording(real.state, real.kinematics, self._teleoperation, self._max_gap_s)
            recording.sample()
            say(f"Recording.\n{menu(_GRIPPER | {SPACE: 'stop', ESCAPE: 'give up'})}")
            while (key := self._person.keys.poll(_PERIOD_S)) != SPACE:
                recording.sample()
                if key == ESCAPE:
                    raise UnusableRecording("it was given up")
                if not self._is_gripping() and key == "g":
                    self._toggle(gripper)
            with _uninterrupted():
                self._sample_tail(recording)
                recorded, notes = recording.finish()
                save(recorded)
        self._is_gripping()
        for note in notes:
            say(f"Note: {note}.")

    def _sample_tail(self, recording: Recording) -> None:
        end_s = recording.duration_s + _TAIL_S
        with suppress(UnusableRecording):
            while (self._gripping and not self._gripping.done()) or recording.duration_s < end_s:
                time.sleep(_PERIOD_S)
                recording.sample()

    def _await_start(self, gripper: ThreadPoolExecutor) -> None:
        how = "Teleoperate" if self._teleoperation.poses else "Guide"
        question = f"{how} the arm through the task. Move things only with its gripper."
        while True:
            if self._person.choose(question, {SPACE: "start"} | _GRIPPER) == "g":
                self._toggle(gripper).exception()
                self._is_gripping()
                question = "Ready."
            elif not is_open(self._real.state(), self._real.kinematics):
                question = "A demo starts with the gripper open."
            elif fault := start_fault(self._teleoperation, self._real.state(), self._real.kinematics):
                question = f"{fault}."
            else:
                return

    def _toggle(self, gripper: ThreadPoolExecutor) -> Future[None]:
        # The width alone would not do for an object that nearly fills the hand.
        self._has_closed = not self._has_closed and is_open(self._real.state(), self._real.kinematics)
        say("  closing" if self._has_closed else "  opening")
        self._gripping = gripper.submit(self._real.grip_by_hand, self._force_n if self._has_closed else None)
        return self._gripping

    def _is_gripping(self) -> bool:
        """Reports the end of a gripper command, once."""
        if self._gripping is None or not self._gripping.done():
            return self._gripping is not None
        ended, self._gripping = self._gripping, None
        try:
            ended.result()
            say(f"  the fingers are {self._real.state().gripper_width_m * 1000:.0f} mm apart")
        except PlayError as error:
            say(f"  the gripper failed: {error}")
        return False


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A signal to end takes effect after the block."""
    came: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: came.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in came[:1]:
            signal.raise_signal(received)

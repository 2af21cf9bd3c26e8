"""A world model as a rig, so that a policy runs in it as it would on an arm, gate and all."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from play_core.geometry.poses import Array
from play_core.motion.drive import JointBlock
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState, Observation, View
from play_learn.policy.legs import Motion
from play_learn.world_model.foresight import GRIP_S
from play_learn.world_model.guide import Guide
from play_learn.world_model.imagining import Imagination
from play_learn.world_model.tableau import Tableau

_ROW_S, _SLACK_S = 0.1, 0.005
_PRESSED_N = 999.0


class ImaginedRig:
    """Implements `Drive` and `Cameras`. The arm goes wherever it is told, unless it is pressed.

    Only if it `paints` do its views have pictures. They come a horizon at a time, so up to that late.
    """

    def __init__(
        self, imagination: Imagination, first: Tableau, kinematics: Kinematics, paints: bool
    ) -> None:
        self._imagination, self._kinematics, self._card = imagination, kinematics, imagination.world.card
        self._positions_rad, self._hand = kinematics.home_rad, kinematics.tcp_pose(kinematics.home_rad)
        self._time_s, self._stepped_s, self._grasping = 0.0, 0.0, False
        self._is_pressed = False
        self.tableaux = [first]
        self.on_frames: Callable[[Observation], None] = lambda frames: None
        self._rows: list[tuple[float, Array, float, bool]] = []
        self._start, self._guide = first.start, Guide(first.start, self._card.size) if paints else None
        self._frames = [self._guide.pictures(self.tableaux[0])] if self._guide else []
        self._note_row()

    @property
    def motion(self) -> Motion:
        times_s, hands, widths_m, grasping = map(np.array, zip(*self._rows, strict=True))
        return Motion(times_s, hands, widths_m, hands, grasping)

    def state(self) -> ArmState:
        none, width_m = np.zeros_like(self._positions_rad), self.tableaux[-1].last.width_m
        return ArmState(self._time_s, self._positions_rad, none, none, width_m, self._hand, 0.0)

    def observe(self) -> Observation:
        shots, size = self._start.shots.items(), self._card.size
        pictures = zip(shots, self._frames[-1], strict=True) if self._frames else ()
        return Observation(
            {name: View(shot.camera.resized(*size), rgb) for (name, shot), rgb in pictures}, self._time_s
        )

    def follow(self, block: JointBlock) -> ArmState:
        self._positions_rad = block.positions_rad[-1]
        self._hand = self._kinematics.tcp_pose(self._positions_rad)
        self._pass(block.period_s * len(block.positions_rad))
        return self._felt()

    def grip(self, force_n: float | None) -> ArmState:
        self._grasping = force_n is not None
        self._step()
        for _ in range(round(GRIP_S / _ROW_S)):
            self._pass(_ROW_S)
        return self._felt()

    def _felt(self) -> ArmState:
        """A press is reported once, which stops the arm."""
        force_n, self._is_pressed = _PRESSED_N * self._is_pressed, False
        return replace(self.state(), contact_force_n=force_n)

    def _pass(self, seconds: float) -> None:
        self._time_s += seconds
        if self._time_s - self._stepped_s > 1 / self._card.settings.rate_hz - _SLACK_S:
            self._step()
        if self._time_s - self._rows[-1][0] > _ROW_S - _SLACK_S:
            self._note_row()
            self.on_frames(self.observe())

    def _step(self) -> None:
        self._stepped_s, settings = self._time_s, self._card.settings
        self.tableaux += self._imagination.step(self.tableaux[-1:], self._hand, self._grasping)
        self._is_pressed |= self.tableaux[-1].last.is_pressed
        if self._guide and len(self.tableaux) - len(self._frames) >= settings.horizon:
            given = np.array(self._frames[-settings.history :])
            conditions = self._imagination.conditions(
                self._guide, self.tableaux[-settings.horizon - len(given) :]
            )
            self._frames += [*next(self._imagination.film(given, *conditions))]

    def _note_row(self) -> None:
        self._rows.append((self._time_s, self._hand, self.tableaux[-1].last.width_m, self._grasping))

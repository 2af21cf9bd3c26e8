"""The stand-in's physics, which is told what to do a few periods at a time."""

from dataclasses import dataclass, replace

import numpy as np

from play_core.geometry.poses import Array
from play_core.motion.drive import JointBlock
from play_core.motion.rates import PERIOD_S
from play_core.sensing import ArmState
from play_rigs.mujoco.rig import MujocoRig

_SAME = 2e-5


@dataclass(frozen=True, eq=False)
class Posture:
    """The coordinates of every joint and loose thing, by name."""

    coordinates: dict[str, Array]

    def is_like(self, other: "Posture") -> bool:
        return all(
            np.abs(mine - other.coordinates[name]).max() < _SAME for name, mine in self.coordinates.items()
        )


class Body(MujocoRig):
    """A rig whose fingers move while the arm does, and whose pictures another process can draw."""

    def track(self, targets_rad: Array, targets_rad_s: Array) -> ArmState:
        return self.follow(JointBlock(PERIOD_S, targets_rad, targets_rad_s))

    def carry(self, targets_rad: Array, targets_rad_s: Array) -> ArmState:
        """Have the arm be at the last target, while all else stands still."""
        self.put_arm(targets_rad[-1])
        return replace(self.state(), velocities_rad_s=targets_rad_s[-1], contact_force_n=0.0)

    def drive_fingers(self, force_n: float | None) -> None:
        self._servo.drive_fingers(force_n)

    def finger_speed_m_s(self) -> float:
        return self._servo.finger_speed_m_s()

    def posture(self) -> Posture:
        joints = (self._data.joint(index) for index in range(self._model.njnt))
        return Posture({joint.name: joint.qpos.copy() for joint in joints})

    def assume(self, posture: Posture) -> None:
        """The posture may be of a scene with more things."""
        for index in range(self._model.njnt):
            joint = self._data.joint(index)
            joint.qpos[:] = posture.coordinates[joint.name]
        self._servo.refresh()
        self._renderer.update(self._data, fine=True)

    def draw(self, name: str) -> tuple[Array, Array]:
        """A camera's colour and depth in metres, without noise, as of the last `assume`."""
        camera = self._scene.cameras[name].calibrated(self._servo.base_from_tcp())
        return self._renderer.colour_and_depth_m(camera)

"""What a real arm's driver offers. `HardwareDrive` adds all that is the same for every arm."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from play_core.geometry.poses import Array
from play_core.motion.kinematics import Kinematics
from play_core.sensing import ArmState


class Mode(Enum):
    RESTING = auto()
    MOVING = auto()
    """From `start` until the arm is at rest again, braking included."""
    REFLEX = auto()
    """The arm's own controller has stopped it, and will not go on before `recover`."""
    GUIDED = auto()
    """A person is guiding it, or has pressed its stop button."""


@dataclass(frozen=True, eq=False)
class Reading:
    """The arm at `stamp_s`, in this machine's Unix time. Joints are in the order of the robot's file.

    Attributes:
        target_rad: What the servo is aiming at. At rest, where the next path has to start from.
        row: How far along the latest path the target is; its last row once it has been followed to its end.
        ending: Why the latest path is being, or was, cut short. Empty otherwise.
        is_overruled: Whether another program cancelled the latest path.
    """

    stamp_s: float
    positions_rad: Array
    velocities_rad_s: Array
    torques_nm: Array
    gripper_width_m: float
    contact_force_n: float
    target_rad: Array
    mode: Mode
    row: float
    ending: str
    is_overruled: bool = False

    def state(self, kinematics: Kinematics) -> ArmState:
        return ArmState(
            self.stamp_s,
            self.positions_rad,
            self.velocities_rad_s,
            self.torques_nm,
            self.gripper_width_m,
            kinematics.tcp_pose(self.positions_rad),
            self.contact_force_n,
            self.target_rad,
        )


class ArmLink(Protocol):
    """An arm whose clock does not wait. So it is given each path whole, and brakes by itself.

    A path is (N, joints) targets, `PERIOD_S` apart, from rest to rest. The gate has checked it. Opening a
    link moves nothing. Every method may be called from any thread, also while another one runs, has a
    deadline, and raises PlayError if the arm has been lost.
    """

    def read(self) -> Reading:
        """The latest reading, at once. Raises PlayError rather than give a stale one."""
        ...

    def start(self, path_rad: Array, force_limit_n: float) -> None:
        """Begin a path, which starts within a few milliradians of the arm. Later readings are of this path.

        The arm brakes if the contact force passes the limit, or `keep_going` has not been called for the
        rig's `watchdog_s`. Raises MotionRefused if it cannot start.
        """
        ...

    def switch(self, path_rad: Array) -> bool:
        """Go on with a path that begins with the same rows. False, and no change, if it is too late."""
        ...

    def keep_going(self) -> None: ...

    def brake(self) -> None:
        """Begin to stop along the path, within the robot's limits, and return. Does nothing at rest."""
        ...

    def grip(self, force_n: float | None) -> None:
        """Grasp with that force, or open fully for None. Returns once the fingers have settled."""
        ...

    def recover(self) -> None:
        """Clear a reflex, without moving. Later readings show the result."""
        ...

    def close(self) -> None:
        """Brake, and let go of the arm."""
        ...

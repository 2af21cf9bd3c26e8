"""What a rig offers to the safety gate. Nothing else may command a drive."""

from dataclasses import dataclass
from typing import Protocol

from play_core.geometry.poses import Array
from play_core.sensing import ArmState


@dataclass(frozen=True, eq=False)
class JointBlock:
    """A short run of joint targets, each (N, joints), `period_s` apart.

    The first is due one period after the last target of the block before.
    """

    period_s: float
    positions_rad: Array
    velocities_rad_s: Array


@dataclass(frozen=True, eq=False)
class Command:
    """What was sent to the drive from `stamp_s` on, in rig time: the command after the gate.

    Row i of `positions_rad` (N, joints) and `base_from_tcp` (N, 4, 4) is due at
    `stamp_s + (i + 1) * period_s`. A gripper command has one row, the target being held, and a period of 0.
    """

    stamp_s: float
    period_s: float
    positions_rad: Array
    base_from_tcp: Array
    grasping: bool


class Drive(Protocol):
    """An arm's servo and gripper. A simulator's clock advances only inside `follow` and `grip`."""

    def state(self) -> ArmState: ...

    def follow(self, block: JointBlock) -> ArmState:
        """Track the block, then hold its last target. Returns the state at its end."""
        ...

    def grip(self, force_n: float | None) -> ArmState:
        """Grasp with that force, or open fully for None. Returns once the fingers have settled."""
        ...

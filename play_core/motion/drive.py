"""What a rig offers to the safety gate. Nothing else may command a drive."""

from dataclasses import dataclass
from typing import Protocol

from play_core.geometry.poses import Array
from play_core.sensing import ArmState

TOO_LATE = "the path was changed too late"
"""Why a real arm has braked along its old path, with nothing else wrong."""
PRESSED = "the contact force reached"
"""Begins the reason for a stop on force."""


@dataclass(frozen=True, eq=False)
class JointBlock:
    """A short run of joint targets, each (N, joints), `period_s` apart.

    The first is due one period after the last target of the block before. Where a path begins or
    changes, `ahead_rad` holds all of its checked targets, from the one before this block to the next rest.
    A real arm needs them, since it cannot wait for the next block.
    """

    period_s: float
    positions_rad: Array
    velocities_rad_s: Array
    ahead_rad: Array | None = None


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
        """Track the block, and return the state at its end.

        A simulator then holds the last target. A real arm goes on along the announced path. If that is
        changed too late, or it has a reason of its own, it brakes and then raises MotionStopped.
        """
        ...

    def grip(self, force_n: float | None) -> ArmState:
        """Grasp with that force, or open fully for None. Returns once the fingers have settled."""
        ...

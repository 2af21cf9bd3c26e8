"""`trajectory.csv`: the path of the point between the fingertips, and the gripper's width."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from play_core.errors import BadInput
from play_core.files import write_atomically
from play_core.geometry.poses import Array, make_pose, pose_rows
from play_core.tables import read_table

COLUMNS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw", "gripper_width")

# Values beyond these are in another unit than metres and seconds.
_FARTHEST_M = 5.0
_WIDEST_M = 0.3
_PERIOD_RANGE_S = (1e-4, 5.0)
_LONGEST_S, _MOST_ROWS = 1800.0, 200_000
# A step that is both this long and this fast is a glitch. Stamps jitter too much to go by speed alone.
_JUMP_M, _FASTEST_M_S = 0.1, 4.0


@dataclass(frozen=True, eq=False)
class Trajectory:
    """`times_s` (N,) rises strictly; `base_from_tcp` is (N, 4, 4); `gripper_width_m` is (N,)."""

    times_s: Array
    base_from_tcp: Array
    gripper_width_m: Array


def read_trajectory(path: Path) -> Trajectory:
    """Raises BadInput."""
    table, lines = read_table(path, COLUMNS, _MOST_ROWS)
    return checked_trajectory(table, str(path), lambda row: f"line {lines[row]}")


def checked_trajectory(table: Array, source: str, name_row: Callable[[int], str]) -> Trajectory:
    """Times start from 0. Of rows with the same time, the first is kept. Raises BadInput."""
    if len(table) > _MOST_ROWS:
        raise BadInput(f"{source}: has {len(table):,} rows, and the limit is {_MOST_ROWS:,}; keep fewer")
    steps_s = np.diff(table[:, 0], prepend=-np.inf)
    steps_m = np.linalg.norm(np.diff(table[:, 1:4], axis=0, prepend=table[:1, 1:4]), axis=1)
    jumps = steps_m > np.maximum(_JUMP_M, _FASTEST_M_S * steps_s)
    checks = {
        "a value is not a finite number": ~np.isfinite(table).all(axis=1),
        "time runs backwards; sort the rows or record again": steps_s < 0,
        "x, y, z is out of any arm's reach; give metres": np.linalg.norm(table[:, 1:4], axis=1) > _FARTHEST_M,
        "x, y, z jumps faster than an arm moves; correct or remove that line": jumps,
        "qx, qy, qz, qw is not a unit quaternion": np.abs(np.linalg.norm(table[:, 4:8], axis=1) - 1) > 0.02,
        "gripper_width is not an opening in metres": (table[:, 8] < -0.01) | (table[:, 8] > _WIDEST_M),
    }
    for problem, wrong in checks.items():
        if wrong.any():
            raise BadInput(f"{source}: {name_row(int(wrong.argmax()))}: {problem}")
    table = table[steps_s > 0]
    if len(table) < 2:
        raise BadInput(f"{source}: has fewer than two rows with different times; record the demo again")
    if not _PERIOD_RANGE_S[0] <= (period_s := np.median(np.diff(table[:, 0]))) <= _PERIOD_RANGE_S[1]:
        raise BadInput(f"{source}: time: rows are {period_s:g} apart; give seconds")
    if (duration_s := table[-1, 0] - table[0, 0]) > _LONGEST_S:
        raise BadInput(
            f"{source}: time: spans {duration_s:.0f}, and a demo may last {_LONGEST_S:.0f} s; "
            "give seconds, or keep only the part that shows the task"
        )
    return Trajectory(
        table[:, 0] - table[0, 0], make_pose(table[:, 1:4], Rotation.from_quat(table[:, 4:8])), table[:, 8]
    )


def write_trajectory(path: Path, trajectory: Trajectory) -> None:
    write_atomically(path, trajectory_text(trajectory))


def trajectory_text(trajectory: Trajectory) -> str:
    table = np.column_stack(
        [trajectory.times_s, pose_rows(trajectory.base_from_tcp), trajectory.gripper_width_m]
    )
    rows = (",".join(f"{value:.6f}" for value in row) for row in table)
    return "\n".join([",".join(COLUMNS), *rows, ""])

"""Makes a person's recording fit to play.

Play is never faster than its demo, blends by the distance travelled, and starts from home. So pauses and
crawling would be repeated for ever, tremor would count as distance, and a demo that starts just above its
object would be approached from the side. The poses of grasps and releases stay as they were shown.

A pose is handled as a point: its position, and its quaternion scaled so that a turn counts as a distance.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from play_core.demos.trajectory import Trajectory
from play_core.demos.visits import find_visits
from play_core.demos.waypoints import find_waypoints
from play_core.errors import PlayError
from play_core.geometry.poses import Array, make_pose, pose_rows

_METRES_PER_RADIAN = 0.2
_WORKING_PERIOD_S = 0.02
_PERIOD_S = 1 / 15
# Halves a shake of 3 Hz, and removes the 8 to 12 Hz of a hand's own tremor.
_TREMOR_S = 0.06
# A hand that comes back to within the first distance, and has not left the second, has stayed where it was.
_SAME_PLACE_M, _WAVERING_M = 0.005, 0.012
_LEAST_SPEED_M_S = 0.12
_LEAD_SPEED_M_S = 0.25
_EASING_S = 0.04
_GRIP_S = 0.4
# The share of their travel within which the fingers count as closed, since a load shifts a little in them.
_CLOSED_SHARE = 0.05
_APPROACH_M = 0.12
_AT_HOME_M = 0.03


class UnusableRecording(PlayError):
    """What was shown cannot become a demo. Showing it again may."""


def tidied(recorded: Trajectory, home: Array, empty_width_m: float) -> Trajectory:
    """From the pose `home` and back to it, evenly timed, without pauses, tremor, or grasps of nothing.

    A recording that ends holding something ends where it did. Raises UnusableRecording if none of its
    grasps held anything or did any work.
    """
    times_s = np.arange(recorded.times_s[0], recorded.times_s[-1] + 1e-9, _WORKING_PERIOD_S)
    if len(times_s) < _GRIP_S / _WORKING_PERIOD_S:
        raise UnusableRecording("it was over before anything was shown")
    points = _at(times_s, recorded.times_s, _as_points(recorded.base_from_tcp))
    points = gaussian_filter1d(points, _TREMOR_S / _WORKING_PERIOD_S, axis=0, mode="nearest")
    widths_m = np.interp(times_s, recorded.times_s, recorded.gripper_width_m)
    even = Trajectory(times_s, _as_poses(points), widths_m)
    rows, held_m = _grips(even, empty_width_m)

    strokes = [_steadied(points[first : last + 1]) for first, last in pairwise([0, *rows, len(points) - 1])]
    strokes[0] = _joined(_reversed(_way_home(points[0], points[rows[0]], home)), strokes[0])
    if len(rows) % 2 == 0:
        strokes[-1] = _joined(strokes[-1], _way_home(points[-1], points[rows[-1]], home))

    open_m = float(widths_m.max())
    stroke_widths_m = [held_m[number // 2] if number % 2 else open_m for number in range(len(strokes))]
    grip_rows = round(_GRIP_S / _PERIOD_S)
    table = []
    for number, (stroke, width_m) in enumerate(zip(strokes, stroke_widths_m, strict=True)):
        path = _eased(stroke)
        if number:
            ramp_m = np.linspace(stroke_widths_m[number - 1], width_m, grip_rows + 1)[1:-1]
            table.append(np.column_stack([np.tile(path[0], (len(ramp_m), 1)), ramp_m]))
        table.append(np.column_stack([path, np.full(len(path), width_m)]))
    whole = np.vstack(table)
    return Trajectory(np.arange(len(whole)) * _PERIOD_S, _as_poses(whole[:, :-1]), whole[:, -1])


def _grips(even: Trajectory, empty_width_m: float) -> tuple[list[int], list[float]]:
    """The rows of the grasps and releases that held something or did work, and the width of each."""
    waypoints, widths_m = find_waypoints(even), even.gripper_width_m
    if not waypoints:
        raise UnusableRecording("the gripper never closed, and play needs a grasp")
    visits = find_visits(even, waypoints)
    rows, held = [], []
    for number in range(0, len(waypoints), 2):
        grasp, *release = waypoints[number : number + 2]
        held_m = float(np.median(widths_m[grasp.index : release[0].index + 1 if release else None]))
        end = release[0].index if release else len(widths_m)
        if held_m >= empty_width_m or any(grasp.index < first < end for first, _ in visits):
            span_m = widths_m[grasp.open_index : release[0].open_index if release else None]
            closed = grasp.open_index + np.flatnonzero(
                span_m <= held_m + _CLOSED_SHARE * (span_m[0] - held_m)
            )
            rows.append(min(int(closed[0]), grasp.index))
            rows += [max(int(closed[-1]), waypoint.index) for waypoint in release]
            held.append(held_m)
    if not rows:
        raise UnusableRecording("the gripper closed on nothing, and a demo needs a grasp")
    return rows, held


# A stroke is rows of: the seconds since the row before, and a point.
def _steadied(points: Array) -> Array:
    """The stroke from the first point to the last, without its stays, and no slower than the least speed."""
    kept = [0]
    while True:
        distances_m = np.linalg.norm(points[kept[-1] :] - points[kept[-1]], axis=1)
        leaves = int(np.append(distances_m > _WAVERING_M, True).argmax())
        if leaves == len(distances_m):
            break
        kept.append(kept[-1] + int(np.flatnonzero(distances_m[:leaves] <= _SAME_PLACE_M)[-1]) + 1)
    while len(kept) > 1 and np.linalg.norm(points[kept[-1]] - points[-1]) < _SAME_PLACE_M:
        kept.pop()
    kept.append(len(points) - 1)
    steps_m = np.linalg.norm(np.diff(points[kept], axis=0), axis=1)
    steps_s = np.minimum(np.diff(kept) * _WORKING_PERIOD_S, steps_m / _LEAST_SPEED_M_S)
    return np.column_stack([np.append(0.0, steps_s), points[kept]])


def _way_home(start: Array, waypoint: Array, home: Array) -> Array:
    """A stroke that backs away from a waypoint along the fingers, rises half-way, and travels home."""
    end = _as_points(home[None])[0]
    end[3:] *= np.copysign(1.0, end[3:] @ start[3:])
    corners = [start]
    if np.linalg.norm(end - start) > _AT_HOME_M:
        backed = start.copy()
        lacking_m = max(_APPROACH_M - float(np.linalg.norm(start[:3] - waypoint[:3])), 0.0)
        backed[:3] -= lacking_m * _as_poses(start)[:3, 2]
        risen = backed.copy()
        risen[2] += max(end[2] - backed[2], 0.0) / 2
        corners += [backed, risen, end]
    steps_s = np.linalg.norm(np.diff(corners, axis=0), axis=1) / _LEAD_SPEED_M_S
    return np.column_stack([np.append(0.0, steps_s), corners])


def _reversed(stroke: Array) -> Array:
    return np.column_stack([np.append(0.0, stroke[:0:-1, 0]), stroke[::-1, 1:]])


def _joined(first: Array, second: Array) -> Array:
    return np.vstack([first, second[1:]])


def _eased(stroke: Array) -> Array:
    """A stroke's points a period apart, from rest to rest, with its corners rounded by a few millimetres."""
    # Long enough at rest that the rounding leaves both ends exactly where they are.
    rest_s = 4 * _EASING_S + _WORKING_PERIOD_S
    knots_s = rest_s + np.cumsum(stroke[:, 0])
    times_s = np.arange(0, knots_s[-1] + rest_s + _PERIOD_S, _WORKING_PERIOD_S)
    points = _at(times_s, knots_s, stroke[:, 1:])
    points = gaussian_filter1d(points, _EASING_S / _WORKING_PERIOD_S, axis=0, mode="nearest")
    return _at(np.arange(0, times_s[-1], _PERIOD_S), times_s, points)


def _at(times_s: Array, knots_s: Array, points: Array) -> Array:
    return np.column_stack([np.interp(times_s, knots_s, column) for column in points.T])


def _as_points(poses: Array) -> Array:
    # Quaternions are half as far apart as their rotations.
    return np.asarray(pose_rows(poses) * np.repeat([1, 2 * _METRES_PER_RADIAN], [3, 4]))


def _as_poses(points: Array) -> Array:
    return make_pose(points[..., :3], Rotation.from_quat(points[..., 3:]))

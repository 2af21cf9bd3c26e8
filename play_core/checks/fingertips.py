"""Whether a demo's poses are the fingertips', or those of a flange some way behind them."""

import numpy as np

from play_core.demos.demo import Demo
from play_core.geometry.points import mean_by_label, voxel_labels
from play_core.geometry.poses import Array, invert, transform
from play_core.sensing import View

# Along the fingers. What is held ends at the palm, so a flange has at least the hand's own length of air.
_BEHIND_M, _LEAST_AIR_M, _MOST_AIR_M = 0.03, 0.045, 0.2
_HALF_PAD_M = 0.02
_STRAY_POINTS = 4
_SEEN_BEYOND_M = 0.02
_AROUND_M = 0.06
_LEAST_RELIEF_M = 0.01


def fingertip_fault(demo: Demo) -> str | None:
    """One line with the fix, if the first grasp closes on air short of a thing. Later ones follow changes.

    Depth misses rims, glass and dark things. So the air must have been seen through, and what lies ahead
    must be more than a bare surface, such as a glass would stand on.
    """
    if not demo.waypoints:
        return None
    grasp, base_from_tcp = demo.waypoints[0], demo.waypoint_poses[0]
    views = [view for view in demo.first().views.values() if view.depth_m is not None]
    points_m = np.vstack([np.empty((0, 3)), *(view.points_m(stride=2).reshape(-1, 3) for view in views)])
    points_m = transform(invert(base_from_tcp), points_m)
    x_m, y_m, z_m = points_m.T
    half_open_m = demo.trajectory.gripper_width_m[grasp.open_index] / 2
    ahead_m = np.sort(z_m[(np.abs(x_m) < _HALF_PAD_M) & (np.abs(y_m) < half_open_m) & (z_m > -_BEHIND_M)])
    if len(ahead_m) <= _STRAY_POINTS or not _LEAST_AIR_M < (air_m := ahead_m[_STRAY_POINTS]) < _MOST_AIR_M:
        return None
    between = np.mgrid[-0.01:0.01:5j, -1:1:17j, -0.01:0.02:7j].reshape(3, -1).T * [1, half_open_m, 1]
    if not any(_sees_through(view, transform(base_from_tcp, between)) for view in views):
        return None
    around = (np.hypot(x_m, y_m) < _AROUND_M) & (np.abs(z_m - air_m - _AROUND_M / 2) < _AROUND_M)
    if _relief_m(points_m[around]) < _LEAST_RELIEF_M:
        return None
    return (
        f"its grasp closes on air, {air_m * 100:.0f} cm short of anything seen along the fingers, so its "
        "poses seem to be the flange's; give those of the point between the fingertips in trajectory.csv "
        "(on a Franka Hand, 0.1034 m further along z and turned by -45°), or teach it again"
    )


def _sees_through(view: View, points_m: Array) -> bool:
    pixels, depth_m = view.camera.project(points_m)
    if view.depth_m is None or not view.camera.contains(pixels).all():
        return False
    columns, rows = np.round(pixels).astype(int).T
    return bool(np.mean(view.depth_m[rows, columns] > depth_m + _SEEN_BEYOND_M) > 0.7)


def _relief_m(points_m: Array) -> float:
    """How far points stand out from the plane that fits them best, less the sensor's speckle."""
    if len(points_m) < 3:
        return 0.0
    labels = voxel_labels(points_m, 0.01)
    means_m = mean_by_label(labels, points_m)
    means_m -= means_m.mean(axis=0)
    heights_m = (means_m @ np.linalg.eigh(means_m.T @ means_m)[1][:, 0])[labels]
    return float(np.ptp(np.quantile(heights_m, [0.05, 0.95])))

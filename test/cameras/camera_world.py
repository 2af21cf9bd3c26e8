"""A table with a red spot, drawn by casting rays, and rig files for cameras that look at it."""

import time
from contextlib import contextmanager
from functools import cache

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from play_nodes.outside.cameras import open_cameras
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import load_rig
from play_rigs.robot import load_robot

SIZE = (320, 240)
MATRIX = np.array([[300.0, 0, 163.2], [0, 297.0, 116.4], [0, 0, 1]])
# Far from the image's centre, where distortion is large.
SPOT_M = np.array([0.62, 0.23, 0.0])
PATIENT = {"max_latency_s": 10, "timeout_s": 60, "start_timeout_s": 60, "max_skew_s": 5}


def pose(position_m, euler_deg):
    result = np.eye(4)
    result[:3, :3] = Rotation.from_euler("xyz", euler_deg, degrees=True).as_matrix()
    result[:3, 3] = position_m
    return result


BASE_FROM_CAMERA = pose([0.6, 0.02, 0.6], [168, 5, 90])
LINK_FROM_OPTICAL = pose([0, 0.015, 0], [-90, 0, -90])


def brown(k1, k2, p1, p2, k3):
    def distort(x, y):
        r2 = x * x + y * y
        radial = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3
        return (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )

    return distort


def fisheye(k1, k2, k3, k4):
    def distort(x, y):
        r = np.hypot(x, y)
        t = np.arctan(r)
        scale = t * (1 + k1 * t**2 + k2 * t**4 + k3 * t**6 + k4 * t**8) / r
        return x * scale, y * scale

    return distort


def draw(matrix=MATRIX, size=SIZE, distort=None, base_from_camera=BASE_FROM_CAMERA):
    """Colour, and depth in metres. `distort` takes x/z and y/z to where the lens puts them."""
    u, v = np.meshgrid(np.arange(size[0]), np.arange(size[1]))
    seen = np.array([(u - matrix[0, 2]) / matrix[0, 0], (v - matrix[1, 2]) / matrix[1, 1]])
    true = seen.copy()
    for _ in range(12 if distort else 0):
        true += seen - distort(*true)
    rays = np.dstack([*true, np.ones(u.shape)]) @ base_from_camera[:3, :3].T
    depth_m = -base_from_camera[2, 3] / rays[..., 2]
    points_m = base_from_camera[:3, 3] + rays * depth_m[..., None]
    red = np.clip((0.02 - np.linalg.norm(points_m - SPOT_M, axis=-1)) / 0.004, 0, 1)[..., None]
    return np.rint(red * [220, 30, 30] + (1 - red) * [90, 110, 160]).astype(np.uint8), depth_m


def scaled(matrix, factor):
    result = matrix * [[factor], [factor], [1]]
    result[:2, 2] += (factor - 1) / 2
    return result


def assert_sees_the_table(view, depth=True):
    """The spot is red and where it was drawn, and the table is flat at z = 0."""
    rows, columns = np.nonzero((view.rgb[..., 0] > 155) & (view.rgb[..., 2] < 95))
    assert 30 < len(rows) < view.rgb.size / 300
    pixel = np.array([columns.mean(), rows.mean()])
    ray = view.camera.rays(pixel)
    on_table_m = view.camera.position_m - ray * view.camera.position_m[2] / ray[2]
    assert np.linalg.norm(on_table_m - SPOT_M) < 0.001
    if not depth:
        assert view.depth_m is None
        return
    heights_m = view.points_m()[..., 2]
    assert np.isfinite(heights_m[rows, columns]).all()
    assert np.isfinite(heights_m).mean() > 0.8
    assert np.nanmax(np.abs(heights_m)) < 0.002


def fields_of(transform):
    quaternion = Rotation.from_matrix(transform[:3, :3]).as_quat()
    return {
        "translation": dict(zip("xyz", transform[:3, 3].tolist(), strict=True)),
        "rotation": dict(zip("xyzw", quaternion.tolist(), strict=True)),
    }


def write_yaml(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(yaml.safe_dump(content))
    return str(path)


def handeye_file(path, parent, child, parent_from_child, kind="eye_on_base"):
    parameters = {"calibration_type": kind, "tracking_base_frame": child}
    parameters |= {"robot_base_frame": parent, "robot_effector_frame": parent}
    return write_yaml(path, {"parameters": parameters, "transform": fields_of(parent_from_child)})


def lens_fields(coefficients=(0, 0, 0, 0, 0), size=SIZE):
    return {
        "image_width": size[0],
        "image_height": size[1],
        "camera_matrix": {"rows": 3, "cols": 3, "data": MATRIX.ravel().tolist()},
        "distortion_model": "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": list(coefficients)},
    }


@cache
def kinematics():
    return UrdfKinematics(load_robot("panda"))


def rig_with(folder, **cameras):
    """Each camera is where `BASE_FROM_CAMERA` says, unless it has a `calibration` of its own."""
    for name in cameras:
        write_yaml(folder / "calibration" / f"{name}.yaml", {"pose_in_base": fields_of(BASE_FROM_CAMERA)})
    cameras = {name: PATIENT | camera for name, camera in cameras.items()}
    content = {"kind": "franka", "robot": "panda", "arm": {"address": "127.0.0.1"}, "cameras": cameras}
    return load_rig(write_yaml(folder / "rig.yaml", content))


@contextmanager
def opened(folder, node=None, tcp_at=None, placed=True, **cameras):
    with open_cameras(rig_with(folder, **cameras), node, kinematics(), tcp_at, placed=placed) as result:
        yield result


def until(condition):
    deadline_s = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline_s
        time.sleep(0.02)
    return result

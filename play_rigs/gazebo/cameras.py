"""A scene's cameras as Gazebo sensors: an RGB-D one for snapshots and a small one for streams, each."""

import xml.etree.ElementTree as ET
from collections.abc import Mapping

import numpy as np

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array
from play_core.sensing import View
from play_rigs.assets.noise import noisy_colour, noisy_depth
from play_rigs.gazebo.sdf import add, add_pose
from play_rigs.scene import Scene, SceneCamera
from play_rigs.streams import Streams

SNAPSHOT, STREAM = "snapshot", "stream"

_NEAR_M, _FAR_M = 0.02, 10.0
# A Gazebo camera looks along x, with z up.
_OPTICAL_FROM_SENSOR = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1.0]])


def add_cameras(mounts: Mapping[str, ET.Element], scene: Scene, streams: Streams) -> None:
    for index, sensor in enumerate(scene.cameras.values()):
        for kind in (SNAPSHOT, STREAM):
            sensor_type = "rgbd_camera" if _has_depth(kind, streams) else "camera"
            camera = _calibrated(sensor, np.eye(4), kind, streams)
            (fx, _, cx), (_, fy, cy), _ = camera.matrix
            # Gazebo measures from the picture's corner, not from the centre of its first pixel.
            cx, cy = cx + 0.5, cy + 0.5
            settings = {
                "image": {
                    "width": camera.width,
                    "height": camera.height,
                    "format": "R8G8B8",
                    "anti_aliasing": 0,
                },
                "horizontal_fov": 2 * np.arctan(camera.width / 2 / fx),
                "clip": {"near": _NEAR_M, "far": _FAR_M},
                "lens": {
                    "intrinsics": {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "s": 0},
                    "projection": {"p_fx": fx, "p_fy": fy, "p_cx": cx, "p_cy": cy},
                },
                "triggered": True,
                "trigger_topic": f"{_topic(kind, index)}/trigger",
            }
            content = {"topic": _topic(kind, index), "camera": settings}
            element = add(mounts[sensor.mount], "sensor", content, name=f"{kind}{index}", type=sensor_type)
            add_pose(element, camera.base_from_camera @ _OPTICAL_FROM_SENSOR)


def camera_topics(scene: Scene, streams: Streams) -> dict[str, dict[str, list[str]]]:
    """For each kind of picture and each camera, the trigger's topic and those of the images."""
    indices = range(len(scene.cameras))
    return {
        kind: {f"{_topic(kind, index)}/trigger": _image_topics(kind, index, streams) for index in indices}
        for kind in (SNAPSHOT, STREAM)
    }


def read_views(
    images: Mapping[str, bytes],
    kind: str,
    scene: Scene,
    streams: Streams,
    base_from_tcp: Array,
    rng: np.random.Generator,
) -> dict[str, View]:
    """Gazebo's images, by topic, with the sensors' noise."""
    views = {}
    for index, (name, sensor) in enumerate(scene.cameras.items()):
        camera = _calibrated(sensor, base_from_tcp, kind, streams)
        colour, *depth = (images[topic] for topic in _image_topics(kind, index, streams))
        rgb = np.frombuffer(colour, np.uint8).reshape(camera.height, camera.width, 3)
        depth_m = None
        if depth:
            # Infinite where nothing is in range, and negatively so where something is too near.
            exact_m = np.frombuffer(depth[0], np.float32).reshape(camera.height, camera.width)
            depth_m = noisy_depth(np.where(np.isfinite(exact_m), exact_m, 0), sensor.noise, rng)
        views[name] = View(camera, noisy_colour(rgb, sensor.noise, rng), depth_m)
    return views


def _topic(kind: str, index: int) -> str:
    return f"/{kind}/camera{index}"


def _has_depth(kind: str, streams: Streams) -> bool:
    return kind == SNAPSHOT or streams.has_depth


def _image_topics(kind: str, index: int, streams: Streams) -> list[str]:
    topic = _topic(kind, index)
    return [f"{topic}/image", f"{topic}/depth_image"] if _has_depth(kind, streams) else [topic]


def _calibrated(sensor: SceneCamera, base_from_tcp: Array, kind: str, streams: Streams) -> Camera:
    camera = sensor.calibrated(base_from_tcp)
    return camera if kind == SNAPSHOT else camera.resized(streams.width, streams.height)

"""Records a software RealSense that looks at the table."""

import time

import numpy as np
import pyrealsense2 as rs
from cameras.camera_world import BASE_FROM_CAMERA, MATRIX, SIZE, draw, pose

SERIAL = "012345670123"
DEPTH_MATRIX = np.array([[150.0, 0, 121.3], [0, 150.0, 88.6], [0, 0, 1]])
DEPTH_SIZE = (240, 180)
COLOR_FROM_DEPTH = pose([0.015, 0.001, 0.002], [0.5, -0.7, 0.3])
# As on a D405.
UNIT_M = 0.0001


def record(path, model="none", coefficients=(0,) * 5, distort=None, frozen=False, serial=SERIAL, frames=6):
    """Returns the settings of a camera that plays it."""
    device = rs.software_device()
    device.register_info(rs.camera_info.serial_number, serial)
    depth_sensor, color_sensor = device.add_sensor("Stereo Module"), device.add_sensor("RGB Camera")
    depth_sensor.add_read_only_option(rs.option.depth_units, UNIT_M)
    depth = _stream(
        depth_sensor, rs.stream.depth, rs.format.z16, 2, DEPTH_MATRIX, DEPTH_SIZE, "none", [0] * 5
    )
    color = _stream(color_sensor, rs.stream.color, rs.format.rgb8, 3, MATRIX, SIZE, model, coefficients)
    extrinsics = rs.extrinsics()
    extrinsics.rotation = COLOR_FROM_DEPTH[:3, :3].T.ravel().tolist()
    extrinsics.translation = COLOR_FROM_DEPTH[:3, 3].tolist()
    depth.register_extrinsics_to(color, extrinsics)

    rgb = draw(distort=distort)[0]
    depth_m = draw(DEPTH_MATRIX, DEPTH_SIZE, base_from_camera=BASE_FROM_CAMERA @ COLOR_FROM_DEPTH)[1]
    recorder = rs.recorder(str(path), device)
    sensors = recorder.query_sensors()
    for sensor, profile in zip(sensors, (depth, color), strict=True):
        sensor.open(profile)
        sensor.start(lambda frame: None)
    for number in range(1, frames + 1):
        noise = 0 if frozen else number
        counts, pixels = (np.rint(depth_m / UNIT_M) + noise % 2).astype(np.uint16), rgb.copy()
        pixels[:20, :20] = noise
        _push(depth_sensor, depth, counts, number)
        _push(color_sensor, color, pixels, number)
        time.sleep(1 / 30)
    for sensor in sensors:
        sensor.stop()
        sensor.close()
    return {"driver": "realsense", "recording": str(path), "warm_up_frames": 0}


def _stream(sensor, kind, pixel_format, pixel_bytes, matrix, size, model, coefficients):
    lens = rs.intrinsics()
    lens.width, lens.height = size
    lens.fx, lens.fy, lens.ppx, lens.ppy = matrix[0, 0], matrix[1, 1], matrix[0, 2], matrix[1, 2]
    lens.model, lens.coeffs = getattr(rs.distortion, model), list(coefficients)
    stream = rs.video_stream()
    stream.type, stream.index, stream.uid, stream.fps = kind, 0, int(kind), 30
    stream.width, stream.height, stream.bpp, stream.fmt, stream.intrinsics = (
        *size,
        pixel_bytes,
        pixel_format,
        lens,
    )
    return sensor.add_video_stream(stream, True).as_video_stream_profile()


def _push(sensor, profile, pixels, number):
    frame = rs.software_video_frame()
    frame.pixels, frame.profile, frame.frame_number, frame.depth_units = pixels, profile, number, UNIT_M
    frame.stride, frame.bpp = pixels.strides[:2]
    frame.timestamp, frame.domain = 1000 + number * 1000 / 30, rs.timestamp_domain.global_time
    sensor.on_video_frame(frame)

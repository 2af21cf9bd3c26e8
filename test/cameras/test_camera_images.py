"""Each encoding, written from its definition and passed through ROS's own serialiser."""

import numpy as np
import pytest
from cameras.camera_publishers import compressed, compressed_depth_32, raw
from rclpy.serialization import serialize_message

from play_core.ros_images import depth_m_of, rgb_of
from play_core.store.cdr import typestore

ORANGE = np.full((8, 12, 3), (200, 120, 40), np.uint8)
# The same in BT.601.
Y, U, V = 132, 81, 169


def received(message):
    return typestore().deserialize_cdr(
        serialize_message(message), f"sensor_msgs/msg/{type(message).__name__}"
    )


def mosaic(order):
    return np.tile(np.reshape([ORANGE[0, 0, "rgb".index(letter)] for letter in order], (2, 2)), (4, 6))


def planar(encoding, chroma):
    message = raw(np.uint8([[Y] * 12] * 8 + [chroma * 6] * 4), encoding)
    message.height = 8
    return message


COLORS = {
    "rgb8, padded": raw(ORANGE, "rgb8", padding=4),
    "bgr8": raw(ORANGE[..., ::-1], "bgr8"),
    "8UC3": raw(ORANGE[..., ::-1], "8UC3"),
    "rgba8": raw(ORANGE[..., [0, 1, 2, 0]], "rgba8"),
    "bgra8": raw(ORANGE[..., [2, 1, 0, 0]], "bgra8"),
    "rgb16, big-endian": raw((ORANGE * np.uint16(256) + 3).astype(">u2"), "rgb16"),
    **{name: raw(np.tile(np.uint8([[U, Y], [V, Y]]), (8, 6, 1)), name) for name in ("yuv422", "uyvy")},
    **{name: raw(np.tile(np.uint8([[Y, U], [Y, V]]), (8, 6, 1)), name) for name in ("yuv422_yuy2", "yuyv")},
    "nv12": planar("nv12", [U, V]),
    "nv21": planar("nv21", [V, U]),
    **{order: raw(mosaic(order), f"bayer_{order}8") for order in ("rggb", "bggr", "gbrg", "grbg")},
    "bayer16": raw(mosaic("grbg") * np.uint16(256), "bayer_grbg16"),
    "jpeg": compressed(ORANGE[..., ::-1], "jpeg", ".jpg"),
    "png that holds rgb": compressed(ORANGE, "rgb8; png compressed rgb8"),
    "png with alpha": compressed(ORANGE[..., [2, 1, 0, 0]], "bgra8; png compressed bgra8"),
    "png of a mosaic": compressed(mosaic("gbrg"), "bayer_gbrg8; png compressed "),
}


@pytest.mark.parametrize("name", COLORS)
def test_colour_comes_out_as_rgb(name):
    rgb = rgb_of(received(COLORS[name]))
    assert rgb.dtype == np.uint8
    np.testing.assert_allclose(rgb.astype(int), ORANGE, atol=2)


@pytest.mark.parametrize(
    "message",
    [
        raw(ORANGE[..., 0], "mono8"),
        raw(ORANGE[..., 0] * np.uint16(256), "mono16"),
        compressed(ORANGE[..., 0], "mono8; png compressed "),
    ],
)
def test_grey_comes_out_in_three_channels(message):
    np.testing.assert_array_equal(rgb_of(received(message)), np.full((8, 12, 3), 200))


@pytest.mark.parametrize(
    "message",
    [
        raw(np.uint16([[750, 0, 65535, 0]]), "mono16"),
        raw(np.array([[0.75, np.nan, np.inf, -np.inf]], ">f4"), "32FC1", padding=3),
        raw(np.array([[0.75, -1, 0, 1e300]]), "64FC1"),
        compressed(np.uint16([[750, 0, 0, 0]]), "16UC1; png compressed "),
        compressed_depth_32(np.array([[0.75, np.nan, np.inf, 11]])),
    ],
)
def test_depth_is_in_metres_and_nan_where_unknown(message):
    depth_m = depth_m_of(received(message), None)
    assert depth_m.dtype == np.float32
    np.testing.assert_allclose(depth_m, [[0.75, np.nan, np.nan, np.nan]], atol=1e-4)


def cut(message):
    message.data = message.data[: len(message.data) - 20]
    return message


@pytest.mark.parametrize(
    ("decode", "message", "cause"),
    [
        (rgb_of, raw(np.uint16([[1]]), "16UC1"), "not one of colour"),
        (rgb_of, cut(raw(ORANGE, "rgb8")), "does not fit its size"),
        (rgb_of, cut(compressed(ORANGE, "jpeg", ".jpg")), "no whole JPEG"),
        (lambda message: depth_m_of(message, None), raw(ORANGE, "rgb8"), "not one of depth"),
        (lambda message: depth_m_of(message, None), compressed(ORANGE[..., 0], "jpeg", ".jpg"), "8-bit"),
        (
            lambda message: depth_m_of(message, None),
            compressed(ORANGE, "16UC1; compressedDepth rvl"),
            "to png",
        ),
    ],
)
def test_what_cannot_be_decoded_names_the_fix(decode, message, cause):
    with pytest.raises(ValueError, match=cause):
        decode(received(message))

"""Cameras as their drivers publish them. In each, a known spot must land where it was drawn."""

import numpy as np
import pytest
from cameras.camera_publishers import (
    BEST_EFFORT,
    LATCHED,
    Driver,
    compressed,
    compressed_depth_32,
    info,
    millimetres,
    raw,
)
from cameras.camera_world import (
    BASE_FROM_CAMERA,
    MATRIX,
    assert_sees_the_table,
    brown,
    draw,
    fields_of,
    fisheye,
    lens_fields,
    scaled,
    until,
    write_yaml,
)
from sensor_msgs.msg import RegionOfInterest

from play_core.errors import BadInput, PlayError

BARREL = (-0.25, 0.08, 0.002, -0.003, 0.01)
FISHEYE = (0.03, -0.02, 0.01, 0.0)
RECTIFIED = np.array([[280.0, 0, 155.5], [0, 280.0, 124.0], [0, 0, 1]])
SENSOR = scaled(MATRIX, 2) + np.array([[0, 0, 100], [0, 0, 60], [0, 0, 0]])


def drawn(*arguments, **terms):
    return dict(zip(("rgb", "depth_m"), draw(*arguments, **terms), strict=True))


def with_holes(depth_m):
    depth_m = depth_m.astype(np.float32)
    depth_m[5, :4] = np.nan, np.inf, -np.inf, 0
    return raw(depth_m, "32FC1")


VARIANTS = {
    "best effort at 640x480": lambda: (
        drawn(scaled(MATRIX, 2), (640, 480))
        | {"qos": BEST_EFFORT, "color_info": info(scaled(MATRIX, 2), size=(640, 480))}
    ),
    "zed": lambda: (
        drawn(RECTIFIED)
        | {"color": lambda rgb: raw(np.dstack([rgb[..., ::-1], rgb[..., 0]]), "bgra8"), "depth": with_holes}
        | {"color_topic": "color/image_rect_color", "color_info": info(p=RECTIFIED, d=BARREL)}
    ),
    "distorted, with latched info": lambda: (
        drawn(distort=brown(*BARREL)) | {"color_info": info(p=RECTIFIED, d=BARREL), "info_qos": LATCHED}
    ),
    "d405, whose rect_raw is distorted": lambda: (
        drawn(distort=brown(*BARREL)) | {"color_info": info(d=BARREL), "color_topic": "color/image_rect_raw"}
    ),
    "fisheye": lambda: (
        drawn(distort=fisheye(*FISHEYE)) | {"color_info": info(d=(*FISHEYE, 0), model="equidistant")}
    ),
    "jpeg and compressedDepth 16UC1": lambda: {
        "color": lambda rgb: compressed(rgb[..., ::-1], "rgb8; jpeg compressed bgr8", ".jpg"),
        "depth": lambda m: compressed(millimetres(m), "16UC1; compressedDepth", header=bytes(12)),
        "color_topic": "color/image_raw/compressed",
        "depth_topic": "aligned/image_raw/compressedDepth",
    },
    "png and compressedDepth 32FC1": lambda: {
        "color": lambda rgb: compressed(rgb[..., ::-1], "png"),
        "depth": compressed_depth_32,
    },
    "depth at half the size": lambda: {"depth_m": draw(scaled(MATRIX, 0.5), (160, 120))[1]},
    "rectified depth of another shape, beside raw colour": lambda: {
        "rgb": draw(distort=brown(*BARREL))[0],
        "color_info": info(d=BARREL),
        "depth_m": draw(RECTIFIED, (300, 260))[1],
        "depth_info": info(p=RECTIFIED, d=BARREL, size=(300, 260)),
        "depth_topic": "aligned/image_rect",
    },
    "binned region of interest": lambda: {
        "color_info": info(
            SENSOR,
            size=(800, 600),
            binning_x=2,
            binning_y=2,
            roi=RegionOfInterest(x_offset=100, y_offset=60, width=640, height=480),
        )
    },
    "no depth": lambda: {"depth": None},
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_known_point_lands_in_its_place(lab, variant):
    view = lab.open(left=lab.camera(**VARIANTS[variant]()).settings).observe().views["left"]
    assert_sees_the_table(view, depth=variant != "no depth")


@pytest.mark.parametrize(
    ("depth", "unit_m"),
    [
        (lambda m: raw(np.rint(m * 1e4).astype(">u2"), "16UC1", padding=6), 0.0001),
        (lambda m: raw((m * 1000).astype(np.float32), "32FC1"), 0.001),
    ],
)
def test_depth_in_another_unit_is_refused_until_the_unit_is_given(lab, depth, unit_m):
    settings = lab.camera(depth=depth).settings
    with pytest.raises(BadInput, match=r"camera left: .*median.*depth_unit_m"):
        lab.open(left=settings)
    assert_sees_the_table(lab.open(left=settings | {"depth_unit_m": unit_m}).observe().views["left"])


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"depth_frame": "depth_optical_frame"}, "its frame is depth_optical_frame.*align_depth"),
        ({"depth_m": np.full((120, 212), 0.5)}, "is 212×120.*registered"),
        (
            {"color_info": info(scaled(MATRIX, 2), size=(640, 480))},
            "320×240, but its camera_info is for 640×480",
        ),
    ],
)
def test_depth_or_intrinsics_that_do_not_fit_the_colour_are_refused(lab, terms, cause):
    cameras = lab.open(left=lab.camera(**terms).settings, placed=False)
    with pytest.raises(BadInput, match=f"camera left: .*{cause}") as refusal:
        cameras.observe()
    until(lambda: cameras.health()["left"].fault == str(refusal.value))


def test_an_uncalibrated_camera_needs_an_intrinsics_file(lab, tmp_path):
    uncalibrated = info(np.zeros((3, 3)), d=())
    settings = lab.camera(
        **drawn(distort=brown(*BARREL)), color_info=uncalibrated, depth_info=uncalibrated
    ).settings
    with pytest.raises(BadInput, match=r"camera left: .*uncalibrated.*`intrinsics`"):
        lab.open(left=settings)
    settings["intrinsics"] = write_yaml(tmp_path / "lens.yaml", lens_fields(BARREL))
    cameras = lab.open(left=settings)
    assert_sees_the_table(cameras.observe().views["left"])
    rgb, lens, _ = cameras.raw("left")
    np.testing.assert_array_equal(rgb[8:], draw(distort=brown(*BARREL))[0][8:])
    assert tuple(lens.coefficients) == BARREL


def test_intrinsics_that_were_refined_with_the_pose_replace_the_cameras_own(lab, tmp_path):
    content = lens_fields(BARREL) | {"intrinsics_refined": True, "pose_in_base": fields_of(BASE_FROM_CAMERA)}
    settings = lab.camera(**drawn(distort=brown(*BARREL)), color_info=info(RECTIFIED)).settings
    cameras = lab.open(left=settings | {"calibration": write_yaml(tmp_path / "refined.yaml", content)})
    assert_sees_the_table(cameras.observe().views["left"])


def test_camera_info_that_comes_late_is_named_and_then_used(lab):
    driver = lab.camera()
    driver.paused.add("info")
    cameras = lab.open(left=driver.settings, placed=False)
    until(lambda: "color/camera_info is silent" in cameras.health()["left"].fault)
    assert cameras.frames(32, 24) is None
    driver.paused.clear()
    np.testing.assert_allclose(cameras.observe().views["left"].camera.matrix, MATRIX)


def test_a_driver_may_come_back_as_best_effort(lab):
    first = Driver(lab.node)
    try:
        cameras = lab.open(left=first.settings)
        [subscription] = lab.node.get_subscriptions_info_by_topic(first.settings["color_topic"])
        assert subscription.qos_profile.reliability.name == "RELIABLE"
    finally:
        first.close()
    lab.camera(name=first.name, qos=BEST_EFFORT)
    assert_sees_the_table(cameras.observe().views["left"])


def test_a_wrong_topic_lists_the_ones_there_are(lab):
    driver = lab.camera()
    typo = driver.settings | {"color_topic": f"{driver.name}/colour/image_raw"}
    cameras = lab.open(left=typo | {"timeout_s": 0.05, "start_timeout_s": 0.05}, placed=False)
    until(lambda: f"there is /{driver.name}/color/image_raw" in cameras.health()["left"].fault)
    with pytest.raises(PlayError, match=r"camera left: .*nothing publishes it.*color_topic"):
        cameras.observe()


def test_two_cameras_are_not_mixed_up(lab):
    first = lab.camera()
    with pytest.raises(BadInput, match=r"cameras.right.color_topic: .* also that of camera left"):
        lab.open(left=first.settings, right=first.settings)
    lab.camera(name=first.name)
    cameras = lab.open(left=first.settings | {"timeout_s": 0.2, "start_timeout_s": 0.2}, placed=False)
    until(lambda: "has 2 publishers" in str(cameras.health()["left"].fault))
    with pytest.raises(PlayError, match="camera left"):
        cameras.observe()

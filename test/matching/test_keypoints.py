from dataclasses import replace

import numpy as np
import pytest
from matching.matching_world import CAMERAS_M, ColourBackbone, look_at

from play_core.errors import AnchorNotFound
from play_core.geometry.poses import make_pose
from play_core.perception.feature_map import FeatureMap, cell_centres
from play_core.perception.keypoints import KeypointLocator
from play_core.sensing import Observation

BEFORE_M = np.array([[0.4, -0.1, 0.01], [0.45, 0.1, 0.01]])
AFTER_M = np.array([[0.5, 0.05, 0.01], [0.3, -0.08, 0.01]])


def blocks(places_m, cameras_m=CAMERAS_M, **options):
    colours = (230, 30, 30), (30, 30, 230)
    boxes = [(make_pose(at_m), (0.02,) * 3, colour) for at_m, colour in zip(places_m, colours, strict=False)]
    return look_at(boxes, cameras_m, **options)


DEMO, SCENE = blocks(BEFORE_M), blocks(AFTER_M)
LEFT, RIGHT = SCENE.views.values()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT_PLAY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def locate(views, waypoints_m=BEFORE_M, **options):
    return KeypointLocator(ColourBackbone(), **options).locate(DEMO, waypoints_m, Observation(views))


def test_waypoints_are_triangulated_without_depth():
    np.testing.assert_allclose(locate(blocks(AFTER_M, depth=False).views), AFTER_M, atol=0.01)


@pytest.mark.parametrize(
    "views",
    [
        {"right": RIGHT, "left": LEFT},
        {"left": RIGHT, "right": LEFT},
        {"zed": LEFT, "another": RIGHT},
        {"wrist": DEMO.views["left"], "left": LEFT, "right": RIGHT},
    ],
    ids=["reordered", "swapped", "renamed", "with a wrist camera"],
)
def test_camera_names_do_not_matter(views):
    np.testing.assert_array_equal(locate(views), locate(SCENE.views))


def test_cameras_may_have_moved():
    scene = blocks(AFTER_M, {"left": (0.95, 0.3, 0.6), "right": (0.8, -0.5, 0.45)})
    np.testing.assert_allclose(locate(scene.views), AFTER_M, atol=0.01)


def test_one_camera_back_projects_except_in_the_paper():
    np.testing.assert_allclose(locate({"left": LEFT}, BEFORE_M[:1], refined=True), AFTER_M[:1], atol=0.015)
    with pytest.raises(AnchorNotFound, match="two cameras"):
        locate({"left": LEFT})


def test_one_camera_needs_depth():
    with pytest.raises(AnchorNotFound, match="no depth"):
        locate(
            {"left": replace(LEFT, depth_m=np.full_like(LEFT.depth_m, np.nan))}, BEFORE_M[:1], refined=True
        )


def test_one_camera_does_not_follow_the_background():
    in_front_m = BEFORE_M[0] + 0.2 * (LEFT.camera.position_m - BEFORE_M[0])
    with pytest.raises(AnchorNotFound, match="background"):
        locate({"left": LEFT}, in_front_m[None], refined=True)


def test_views_that_disagree_are_refused():
    elsewhere = blocks([[0.25, -0.1, 0.15]]).views["right"]
    with pytest.raises(AnchorNotFound, match="waypoint 1: the rays miss"):
        locate({"left": LEFT, "right": elsewhere}, BEFORE_M[:1])


@pytest.mark.parametrize("waypoint_m", [(np.nan, 0, 0), (3, 0, 2), (0.4, 0, 1)])
def test_a_waypoint_that_no_camera_shows_is_refused(waypoint_m):
    with pytest.raises(AnchorNotFound, match="waypoint 2: is out of view"):
        locate(SCENE.views, np.array([BEFORE_M[0], waypoint_m]))


def test_a_calibration_with_nan_is_refused():
    broken = replace(RIGHT, camera=replace(RIGHT.camera, base_from_camera=make_pose([np.nan, 0, 0])))
    with pytest.raises(AnchorNotFound, match="camera right is not finite"):
        locate({"left": LEFT, "right": broken})


def test_a_scene_needs_a_fixed_camera():
    with pytest.raises(AnchorNotFound, match="no fixed camera"):
        locate({"wrist": LEFT})


def test_refined_matches_find_what_is_there_and_refuse_what_is_not():
    np.testing.assert_allclose(locate(SCENE.views, refined=True), AFTER_M, atol=0.01)
    with pytest.raises(AnchorNotFound, match="waypoint 2: is out of view, or unmatched"):
        locate(blocks(AFTER_M[:1]).views, refined=True)


class CountingBackbone(ColourBackbone):
    passes = 0

    def patch_features(self, images, *, last_layer=False):
        self.passes += len(images)
        return super().patch_features(images)


def passes_to_locate(*demos, digest="colour"):
    """With a new locator and backbone, as in a new process."""
    backbone = CountingBackbone()
    backbone.digest = digest
    locator = KeypointLocator(backbone, side_px=560)
    for waypoints_m in demos:
        np.testing.assert_allclose(locator.locate(DEMO, waypoints_m, SCENE)[0], AFTER_M[0], atol=0.015)
    return backbone.passes


def test_a_scene_is_described_once_and_a_demo_once_for_each_model():
    assert passes_to_locate(BEFORE_M, BEFORE_M[:1]) == 2 + 4
    assert passes_to_locate(BEFORE_M, BEFORE_M[:1]) == 2
    assert passes_to_locate(BEFORE_M, digest="another") == 2 + 2


def test_a_damaged_cache_is_written_again(cache):
    passes_to_locate(BEFORE_M)
    cut, flipped = cache.rglob("*.npz")
    cut.write_bytes(cut.read_bytes()[:100])
    descriptors = next(array for name, array in np.load(flipped).items() if name != "tree")
    flipped.write_bytes(flipped.read_bytes().replace(descriptors.tobytes()[:8], bytes(8)))
    assert [passes_to_locate(BEFORE_M), passes_to_locate(BEFORE_M)] == [4, 2]


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.touch()
    assert passes_to_locate(BEFORE_M, BEFORE_M) == 4


def test_the_best_match_is_the_highest_cosine_of_interpolated_features():
    vectors = np.random.default_rng(0).normal(size=(2, 4, 5, 6)).astype(np.float32)
    features = FeatureMap(vectors[0] / np.linalg.norm(vectors[0], axis=-1, keepdims=True), (100, 80))
    cells_xy = cell_centres((40, 32), (100, 80))
    for descriptor in vectors[1].reshape(-1, 6):
        found = features.at(features.best_match(descriptor)[None])[0] @ descriptor
        assert found == pytest.approx((features.at(cells_xy) @ descriptor).max(), abs=1e-5)

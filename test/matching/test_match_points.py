import cv2
import numpy as np
import pytest
from matching.matching_world import ColourBackbone, collage, shared

from play_core.demos.images import read_image
from play_core.errors import BadInput
from play_core.perception import patch_pairs
from play_core.perception.backbone import Backbone
from play_core.perception.matching import match_points

PICTURE = collage(0)
GRID_XY = np.array([(x, y) for x in (90, 135, 185, 230) for y in (70, 120, 170)], float)


@pytest.fixture
def small_grid(monkeypatch):
    """A quarter of the patches, which is plenty for these small pictures."""
    monkeypatch.setattr(patch_pairs, "_PATCHES", 320)
    monkeypatch.setattr(patch_pairs, "_PREVIEW_PATCHES", 48)


def match_case(backbone, name, rows=slice(None)):
    folder = shared(name)
    points, truth = (
        np.loadtxt(folder / file, delimiter=",", skiprows=1, ndmin=2)[rows]
        for file in ("points.csv", "truth.csv")
    )
    matches = match_points(backbone, read_image(folder / "a.png"), read_image(folder / "b.png"), points)
    return matches, np.linalg.norm(matches.xy - truth, axis=1)


@pytest.mark.parametrize(("name", "limit_px"), [("motorcycle", 1.0), ("graffiti", 2.0)])
def test_real_photos(dinov2, name, limit_px):
    matches, errors_px = match_case(dinov2, f"match_cases/{name}", slice(None, None, 3))
    assert np.median(errors_px) <= limit_px
    assert matches.accepted.mean() >= 0.75


def test_a_block_is_told_from_its_twin_by_colour(dinov2):
    matches, errors_px = match_case(dinov2, "block_swap/camera_1_forward")
    assert matches.accepted.all()
    assert errors_px.max() <= 8


@pytest.mark.usefixtures("small_grid")
def test_a_turned_tilted_smaller_grey_view(dinov2):
    b_from_a = np.vstack([cv2.getRotationMatrix2D((140, 120), 125, 0.8), [3e-4, 0, 1]])
    view = cv2.warpPerspective(cv2.cvtColor(PICTURE, cv2.COLOR_RGB2GRAY), b_from_a, (280, 260))
    matches = match_points(dinov2, PICTURE, view, GRID_XY)
    errors_px = np.linalg.norm(matches.xy - cv2.perspectiveTransform(GRID_XY[None], b_from_a)[0], axis=1)
    assert matches.accepted.mean() >= 0.75
    assert errors_px[matches.accepted].max() < 1


@pytest.mark.usefixtures("small_grid")
def test_hidden_blank_and_cropped_points_are_not_accepted(dinov2):
    a = PICTURE.copy()
    a[130:220, 200:290] = 200
    b = a[:, 40:].copy()
    b[30:100, 150:220] = collage(1)[:70, :70]
    hidden, blank, cropped, plain, at_border = (225, 65), (245, 175), (12, 120), (110, 120), (130, 239)
    matches = match_points(dinov2, a, b, np.array([hidden, blank, cropped, plain, at_border]))
    assert matches.accepted.tolist() == [False, False, False, True, True]
    np.testing.assert_allclose(matches.xy[3:], [(70, 120), (90, 239)], atol=0.5)


@pytest.mark.usefixtures("small_grid")
def test_nothing_is_accepted_in_an_unrelated_picture(dinov2):
    assert not match_points(dinov2, PICTURE, collage(2), GRID_XY[::2]).accepted.any()


@pytest.mark.usefixtures("small_grid")
@pytest.mark.parametrize(
    ("size_a", "size_b"), [((1, 1), (1, 1)), ((300, 1), (1, 300)), ((320, 240), (3, 2)), ((9, 7), (320, 240))]
)
def test_any_size_gives_pixels_of_the_second_image(size_a, size_b):
    a, b = (cv2.resize(PICTURE, size) for size in (size_a, size_b))
    matches = match_points(ColourBackbone(), a, b, np.array([(-0.5, -0.5), np.subtract(size_a, 0.5)]))
    assert ((matches.xy >= 0) & (matches.xy <= np.subtract(size_b, 1))).all()
    assert ((matches.confidence >= 0) & (matches.confidence <= 1)).all()


def test_no_points_need_no_model(tmp_path):
    matches = match_points(Backbone(str(tmp_path)), PICTURE, PICTURE, np.empty((0, 2)))
    assert (matches.xy.shape, matches.confidence.shape, matches.accepted.shape) == ((0, 2), (0,), (0,))


@pytest.mark.parametrize(
    ("image", "points", "reason"),
    [
        (PICTURE, [(5, 5), (320, 5)], "point 2.*outside"),
        (PICTURE, [(np.nan, 5)], "point 1.*outside"),
        (PICTURE, [(1, 2, 3), (4, 5, 6)], "an x and a y"),
        (PICTURE / 255, [(5, 5)], "8-bit"),
        (PICTURE[..., :2], [(5, 5)], "RGB or grey"),
        (PICTURE[:0], [(5, 5)], "second image"),
    ],
)
def test_bad_input_is_named(image, points, reason):
    with pytest.raises(BadInput, match=reason):
        match_points(ColourBackbone(), PICTURE, image, np.array(points))

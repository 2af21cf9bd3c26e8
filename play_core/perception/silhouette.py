"""An object's silhouette in close-ups: drawn from its points, or cut out of the picture."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree

from play_core.geometry.camera import Camera
from play_core.geometry.poses import Array, make_pose, transform, turn_about
from play_core.sensing import View

# Close-ups show an object's bounding sphere with this radius, whatever its size and distance, so that
# lengths in their pixels are fractions of the object. The side is a whole number of DINOv2's patches.
RADIUS_PX = 42
SIDE_PX = 126


@dataclass(frozen=True, eq=False)
class Shape:
    """Points (M, 3) on an object's surface, as it stood in the demo."""

    points_m: Array

    @cached_property
    def centre_m(self) -> Array:
        return np.asarray((self.points_m.min(axis=0) + self.points_m.max(axis=0)) / 2)

    @cached_property
    def radius_m(self) -> float:
        return float(np.linalg.norm(self.points_m - self.centre_m, axis=1).max())

    @cached_property
    def spacing_px(self) -> float:
        """The usual distance between neighbouring points, in a close-up."""
        fourth_nearest_m = KDTree(self.points_m).query(self.points_m, [5])[0]
        return float(np.median(fourth_nearest_m)) * RADIUS_PX / self.radius_m

    def pose(self, centre_m: Array, yaw_rad: float) -> Array:
        """The motion that turns the object about its centre and takes that centre to another place."""
        return np.asarray(make_pose(centre_m - self.centre_m) @ turn_about(self.centre_m, yaw_rad))

    def draw(self, camera: Camera, pose: Array, part_m: Array | None = None) -> Array:
        """The silhouette of the moved object, or of some of its points, in a close-up."""
        pixels, _ = camera.project(transform(pose, self.points_m if part_m is None else part_m))
        columns, rows = pixels[camera.contains(pixels)].round().astype(int).T
        dots = np.zeros((camera.height, camera.width), np.uint8)
        dots[rows, columns] = 1
        return cv2.morphologyEx(dots, cv2.MORPH_CLOSE, disc(1.5 * self.spacing_px)) > 0


def disc(radius_px: float) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(np.ceil(radius_px)) + 1,) * 2)


def widen(mask: Array, radius_px: float) -> Array:
    return cv2.dilate(mask.astype(np.uint8), disc(radius_px)) > 0


def close_up(view: View, centre_m: Array, radius_m: float, scale: int = 1) -> View | None:
    """A square view of a sphere, `scale` times the usual size; None if its centre is out of sight."""
    centre_xy, depth_m = view.camera.project(centre_m)
    if not (view.camera.contains(centre_xy) and depth_m > radius_m):
        return None
    side_px = scale * SIDE_PX
    zoom = float(scale * RADIUS_PX * depth_m / (radius_m * view.camera.matrix[0, 0]))
    crop_from_image = np.diag([zoom, zoom, 1.0])
    crop_from_image[:2, 2] = (side_px - 1) / 2 - zoom * centre_xy
    source = view.rgb if zoom >= 1 else cv2.GaussianBlur(view.rgb, (0, 0), 0.4 / zoom)
    rgb = cv2.warpAffine(
        source,
        crop_from_image[:2],
        (side_px, side_px),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return View(
        Camera(side_px, side_px, crop_from_image @ view.camera.matrix, view.camera.base_from_camera), rgb
    )


def cut_out(rgb: Array, likely: Array, possible: Array, least_piece: float = 0.25) -> Array:
    """The object's mask by GrabCut, from the pixels where it likely is and those where it can be.

    Pieces under that share of the largest are dropped.
    """
    labels = np.select([likely & possible, possible], [cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(
        np.uint8
    )
    if min((labels == cv2.GC_PR_FGD).sum(), (labels != cv2.GC_PR_FGD).sum()) < RADIUS_PX:
        return np.zeros_like(likely)
    # GrabCut starts from random clusters. The dither keeps their covariances regular on flat colour.
    cv2.setRNGSeed(0)
    dithered = cv2.add(rgb, np.random.default_rng(0).integers(0, 5, rgb.shape, dtype=np.uint8))
    cv2.grabCut(
        dithered, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK
    )
    count, parts = cv2.connectedComponents((labels == cv2.GC_PR_FGD).astype(np.uint8))
    overlaps = np.bincount(parts[likely], minlength=count)
    overlaps[0] = 0
    return np.asarray((parts > 0) & (overlaps[parts] >= least_piece * overlaps.max()))


@dataclass(frozen=True, eq=False)
class Outline:
    """The object's mask in one close-up."""

    view: View
    mask: Array

    @cached_property
    def distance_px(self) -> Array:
        """Distance to the mask's edge (H, W, 1), negative inside."""
        inside, outside = (
            cv2.distanceTransform(part.astype(np.uint8), cv2.DIST_L2, 5) for part in (self.mask, ~self.mask)
        )
        return cv2.GaussianBlur(np.where(self.mask, 0.5 - inside, outside - 0.5), (0, 0), 1.0)[..., None]

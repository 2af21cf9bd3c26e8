"""The observation folder: an image, a calibration and optionally a depth image for each camera."""

from pathlib import Path

import numpy as np

from play_core.demos.calibration import Calibration, write_calibration
from play_core.demos.images import encode_depth_png, encode_jpeg, read_depth, read_image
from play_core.errors import BadInput
from play_core.files import list_folder, load_yaml, read_bytes
from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array
from play_core.sensing import Observation, View

_ROLES = {
    ".depth.png": "depth",
    ".png": "image",
    ".jpg": "image",
    ".jpeg": "image",
    ".yaml": "calibration",
    ".yml": "calibration",
}
_USUAL_CAMERAS = {"left", "right", "wrist"}
JPEG_QUALITY = 95
# A depth image whose median is outside this range was saved in another unit than its file says.
_PLAUSIBLE_DEPTH_M = (0.03, 5.0)


def read_observation(folder: Path) -> Observation:
    """Every camera's view in a folder, undistorted. Raises BadInput."""
    found: dict[str, dict[str, Path]] = {}
    for path in list_folder(folder):
        suffix = next((suffix for suffix in _ROLES if path.name.lower().endswith(suffix)), None)
        if suffix:
            files = found.setdefault(path.name[: -len(suffix)], {})
            if (other := files.setdefault(_ROLES[suffix], path)) != path:
                raise BadInput(f"{path}: {other.name} is there too; keep one of them")
    views = {
        name: _read_view(folder, name, files) for name, files in found.items() if _is_camera(name, files)
    }
    if not views:
        raise BadInput(f"{folder}: holds no camera; each needs NAME.png or NAME.jpg, and NAME.yaml")
    return Observation(views)


def write_observation(folder: Path, observation: Observation) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, view in observation.views.items():
        (folder / f"{name}.jpg").write_bytes(encode_jpeg(view.rgb, JPEG_QUALITY))
        write_calibration(folder / f"{name}.yaml", view.camera)
        if view.depth_m is not None:
            (folder / f"{name}.depth.png").write_bytes(encode_depth_png(view.depth_m))


def _is_camera(name: str, files: dict[str, Path]) -> bool:
    """Tell a camera, even one that lacks a file, from a stray screenshot or note."""
    if len(files) > 1 or name in _USUAL_CAMERAS or "depth" in files:
        return True
    return "calibration" in files and b"camera_matrix" in read_bytes(files["calibration"])


def _read_view(folder: Path, name: str, files: dict[str, Path]) -> View:
    if "image" not in files:
        raise BadInput(f"{folder / name}.png: no such file; add that camera's image, as PNG or JPEG")
    if "calibration" not in files:
        raise BadInput(f"{folder / name}.yaml: no such file; add that camera's calibration")
    calibration = load_yaml(Calibration, files["calibration"])
    lens = calibration.lens()
    rgb = lens.undistorted(fitting(read_image(files["image"]), lens, files["image"]))
    if "depth" not in files:
        return View(calibration.camera(), rgb)
    depth_m = read_depth(files["depth"], calibration.depth_unit_m)
    known_m = depth_m[np.isfinite(depth_m)][::16]
    if not known_m.size:
        return View(calibration.camera(), rgb)
    if not _PLAUSIBLE_DEPTH_M[0] <= (median_m := np.median(known_m)) <= _PLAUSIBLE_DEPTH_M[1]:
        raise BadInput(
            f"{files['depth']}: the median depth is {median_m:.3g} m; "
            f"correct depth_unit_m in {files['calibration'].name}"
        )
    depth_m = lens.undistorted(fitting(depth_m, lens, files["depth"]), nearest=True)
    return View(calibration.camera(), rgb, depth_m)


def fitting(image: Array, lens: Lens, path: Path) -> Array:
    """The image, once its size has been checked against its calibration."""
    size = (lens.width, lens.height)
    if image.shape[1::-1] != size:
        raise BadInput(
            f"{path}: is {image.shape[1]}×{image.shape[0]}, but its calibration's image_width and "
            f"image_height say {size[0]}×{size[1]}; use the image as the camera gave it"
        )
    return image

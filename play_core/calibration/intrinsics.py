"""A camera's intrinsics, as ROS, OpenCV and ViSP save them."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from play_core.calibration.storage import numbers, read_storage
from play_core.errors import BadInput
from play_core.geometry.lens import Lens

# Keys are compared in lower case, without underscores. The first of each is the one that messages name.
_MATRIX = ("camera_matrix", "K", "mtx", "intrinsic_matrix", "intrinsics", "intrinsic", "camera_mat", "M")
_COEFFICIENTS = (
    *("distortion_coefficients", "dist_coeffs", "dist_coeff", "dist_coefs", "distortion_coeffs"),
    *("distortion", "dist", "D"),
)
_WIDTH, _HEIGHT = ("image_width", "width"), ("image_height", "height")
_SIZE = ("image_size", "camera_resolution", "resolution")


def read_intrinsics(path: Path, size: tuple[int, int] | None = None) -> Lens:
    """`size` is the images' width and height, for a file that gives none. Raises BadInput."""
    return lens_in(read_storage(path), path, size)


def lens_in(content: dict[str, Any], path: Path, size: tuple[int, int] | None = None) -> Lens:
    if _find(content, _MATRIX) is None and "camera" in content:
        content = _from_visp(content["camera"], path)
    if (matrix := _find(content, _MATRIX)) is None:
        raise BadInput(f"{path}: camera_matrix: is missing; give a ROS, OpenCV or ViSP calibration file")
    if (given := _find(content, _COEFFICIENTS)) is None:
        for key in content:
            if re.match(r"dist(?!ance|ortion_model)", str(key), re.IGNORECASE):
                raise BadInput(f"{path}: {key}: unknown setting; did you mean distortion_coefficients?")
    coefficients = numbers([] if given is None else given, f"{path}: distortion_coefficients")
    model = _find(content, ("distortion_model",))
    if model == "fisheye" or str(_find(content, ("fisheye_model", "fisheye"))).lower() in ("1", "true"):
        model = "equidistant"
    elif model is None:
        model = "rational_polynomial" if len(coefficients) > 5 else "plumb_bob"
    try:
        width, height = _size(content, path, size)
        return Lens(width, height, numbers(matrix, f"{path}: camera_matrix"), str(model), coefficients)
    except ValueError as error:
        raise BadInput(f"{path}: {error}") from None


def ros_fields(lens: Lens, name: str) -> dict[str, Any]:
    """Every key that ROS's own parser asks for."""

    def matrix(values: Any) -> dict[str, Any]:
        return {"rows": values.shape[0], "cols": values.shape[1], "data": values.ravel().tolist()}

    model, coefficients = (lens.model, lens.coefficients) if lens.is_distorted else ("plumb_bob", np.zeros(5))
    if model == "plumb_bob":
        coefficients = np.pad(coefficients, (0, 5 - len(coefficients)))
    return {
        "image_width": lens.width,
        "image_height": lens.height,
        "camera_name": name,
        "camera_matrix": matrix(lens.matrix),
        "distortion_model": model,
        "distortion_coefficients": matrix(coefficients[None]),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(lens.matrix @ np.eye(3, 4)),
    }


def _find(content: dict[str, Any], spellings: tuple[str, ...]) -> Any:
    plain = {re.sub(r"[\s_-]", "", str(key)).lower(): value for key, value in content.items()}
    return next((plain[key] for name in spellings if (key := name.replace("_", "").lower()) in plain), None)


def _size(content: dict[str, Any], path: Path, otherwise: tuple[int, int] | None) -> tuple[int, int]:
    given: Any = [_find(content, _WIDTH), _find(content, _HEIGHT)]
    if given == [None, None]:
        given = _find(content, _SIZE) or otherwise
    if given is None or (isinstance(given, list) and None in given):
        raise BadInput(f"{path}: image_width and image_height: both are needed; add them")
    size = numbers(given, f"{path}: image_width and image_height")
    if len(size) != 2 or (size < 1).any() or (size > 32_000).any() or (size % 1).any():
        raise BadInput(f"{path}: image_width and image_height: must be whole numbers of pixels")
    return int(size[0]), int(size[1])


def _from_visp(camera: Any, path: Path) -> dict[str, Any]:
    """ViSP lists a model for each kind of projection. Its `kud` is OpenCV's k1."""
    if isinstance(camera, list):
        raise BadInput(f"{path}: describes {len(camera)} cameras; keep the one that took the pictures")
    if not isinstance(camera, dict) or "model" not in camera:
        return camera if isinstance(camera, dict) else {}
    models = camera["model"] if isinstance(camera["model"], list) else [camera["model"]]
    model = max((m for m in models if isinstance(m, dict)), key=len, default={})
    if missing := [key for key in ("px", "py", "u0", "v0") if key not in model]:
        raise BadInput(f"{path}: camera.model.{missing[0]}: is missing; add it")
    fisheye = "Kannala" in str(model.get("type"))
    return camera | {
        "camera_matrix": [model["px"], 0, model["u0"], 0, model["py"], model["v0"], 0, 0, 1],
        "distortion_model": "equidistant" if fisheye else "plumb_bob",
        "distortion_coefficients": (
            [model.get(f"k{i}", 0) for i in range(1, 5)] if fisheye else [model.get("kud", 0), 0, 0, 0, 0]
        ),
    }

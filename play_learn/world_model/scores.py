"""How near imagined frames are to real ones. All are (..., H, W, 3) bytes."""

import cv2
import numpy as np

from play_core.geometry.poses import Array
from play_core.perception.backbone import Backbone

_CHANGED_LEVELS = 20
_SIGMA_PX, _STEADYING = 1.5, ((0.01 * 255) ** 2, (0.03 * 255) ** 2)
_PATCHES_WIDE = 9


def errors_of(guess: Array, real: Array, last: Array) -> Array:
    """The summed squared errors of the guess and of repeating the last frame, and the count of values.

    Only pixels count that have changed since then by more than a camera's noise.
    """
    real = real.astype(float)
    is_changed = np.abs(real - last).max(axis=-1) > _CHANGED_LEVELS
    return np.array(
        [*(np.square(one - real)[is_changed].sum() for one in (guess, last)), 3 * is_changed.sum()]
    )


def psnr_figures(errors: Array) -> dict[str, float | None]:
    """From the sum of any `errors_of`. None if nothing has changed."""
    if not errors[2]:
        return dict.fromkeys(("psnr_db", "psnr_repeating_db", "psnr_gain_db"))
    own_db, repeating_db = (float(10 * np.log10(255**2 * errors[2] / max(one, 1.0))) for one in errors[:2])
    return {"psnr_db": own_db, "psnr_repeating_db": repeating_db, "psnr_gain_db": own_db - repeating_db}


def ssim(guess: Array, real: Array) -> float:
    """Of Wang and others, with their Gaussian window, over whole pictures and each colour."""

    def mean(values: Array) -> Array:
        return np.array([cv2.GaussianBlur(one, (11, 11), _SIGMA_PX)[5:-5, 5:-5] for one in values])

    a, b = (one.reshape(-1, *one.shape[-3:]).astype(float) for one in (guess, real))
    (mean_a, mean_b), (first, second) = (mean(a), mean(b)), _STEADYING
    squares, product = mean_a**2 + mean_b**2, mean_a * mean_b
    brightness = (2 * product + first) / (squares + first)
    return float(
        np.mean(brightness * (2 * (mean(a * b) - product) + second) / (mean(a**2 + b**2) - squares + second))
    )


def dinov2_distance(backbone: Backbone, guess: Array, real: Array) -> float:
    """One less the cosine between the patches' features, on average. It is not LPIPS."""
    height, width = real.shape[-3:-1]
    size = [backbone.patch_size * count for count in (_PATCHES_WIDE, round(_PATCHES_WIDE * height / width))]
    a, b = (
        backbone.patch_features(
            [cv2.resize(rgb, size) for rgb in one.reshape(-1, height, width, 3)], last_layer=True
        )
        for one in (guess, real)
    )
    return float(1 - (a * b).sum(axis=-1).mean())

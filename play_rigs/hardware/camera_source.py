"""What a real camera's driver offers. `CameraSet` adds all that is the same for every camera."""

from typing import NamedTuple, Protocol

from play_core.geometry.lens import Lens
from play_core.geometry.poses import Array
from play_rigs.hardware.camera_feed import Feed, Frame


class GivenLens(NamedTuple):
    """Intrinsics from a file, in place of the camera's own. `is_refined` if `calibrate` found them."""

    lens: Lens
    source: str
    is_refined: bool


class CameraSource(Protocol):
    """Methods raise ValueError, with the fix, for a frame or a setting that cannot be used."""

    color: Feed
    depth: Feed | None

    def check(self) -> None:
        """Raise PlayError if the camera has failed for good."""
        ...

    def reopen(self) -> None:
        """Start afresh, if there is anything that this process could start."""
        ...

    def lacking(self) -> str | None:
        """What has to come or change before frames can be used, with the fix."""
        ...

    def silence(self, feed: Feed) -> str:
        """The likely cause and the fix, if that feed has no frames."""
        ...

    def lens(self) -> Lens:
        """Of the raw colour image."""
        ...

    def rgb(self, frame: Frame) -> Array:
        """The raw colour image, of the size of `lens`."""
        ...

    def undistorted(self, rgb: Array) -> Array: ...

    def depth_m(self, frame: Frame, color: Frame) -> Array:
        """Aligned to the undistorted colour image, and NaN where unknown."""
        ...

    def optical_frame(self) -> str | None:
        """The colour image's frame in TF, if known."""
        ...

    def child_from_optical(self, child_frame: str) -> Array | None:
        """The optical frame in another of the camera's frames, if the camera itself knows it for certain."""
        ...


def check_size(image: Array, lens: Lens, source: str) -> None:
    if image.shape[1::-1] != (lens.width, lens.height):
        raise ValueError(
            f"its images are {image.shape[1]}×{image.shape[0]}, but {source} is for "
            f"{lens.width}×{lens.height}; run the camera at that size, or calibrate it at this one"
        )

"""One entry in the `cameras` section of a real rig."""

from pathlib import Path
from typing import Literal, Self

from play_core.files import Section


class CameraSettings(Section):
    """`calibration` is the file that says where the camera is, and `intrinsics` replaces the camera's own."""

    driver: Literal["realsense", "ros"]
    mount: Literal["base", "tcp"] = "base"
    calibration: Path | None = None
    intrinsics: Path | None = None

    def placed(self, name: str, folder: Path) -> Self:
        """With whole paths, for the camera of that name in a rig file in that folder."""
        paths = {"calibration": self.calibration or Path("calibration", f"{name}.yaml")}
        paths |= {"intrinsics": self.intrinsics} if self.intrinsics else {}
        return self.model_copy(update={field: folder / path.expanduser() for field, path in paths.items()})

"""What has been learnt from each demo, kept in memory and in the cache, so that it is looked at only once."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from play_core.archive import Archive, digest_of_files
from play_core.demos.demo import FINAL_FOLDER, Demo
from play_core.errors import AnchorNotFound
from play_core.geometry.camera import Camera
from play_core.perception.cloud import Cloud, FreeSpace
from play_core.perception.exemplar import Exemplar, Footing
from play_core.perception.layout import Region
from play_core.perception.looks import Look
from play_core.perception.placement import Placement
from play_core.perception.relations import AtRegion, Follows, Grasp, InPlace, OnSurface, Study
from play_core.perception.scene import Scene
from play_core.perception.settings import PerceptionSettings
from play_core.perception.stand_ins import standing_things
from play_core.perception.study import study
from play_core.perception.surfaces import Surface
from play_core.resources import cache_dir
from play_core.sensing import Observation

_KEPT = (
    AtRegion, Camera, Cloud, Exemplar, Follows, Footing, FreeSpace, Grasp, InPlace, Look,
    OnSurface, Placement, Region, Study, Surface,
)  # fmt: skip


class Notebook:
    """`look_at` gives None for views without depth."""

    def __init__(self, look_at: Callable[[Observation], Scene | None], settings: PerceptionSettings) -> None:
        self._look_at, self._settings = look_at, settings
        self._archive = Archive(cache_dir() / "studies", _KEPT)
        self._notes: dict[tuple[Demo, str], Any] = {}
        self._latest: tuple[Demo, Scene | None] | None = None

    def study(self, demo: Demo) -> Study | None:
        """None where the demo has no depth, or works on something too flat for depth to show."""

        def work_out() -> Study | None:
            try:
                first = self.first(demo)
                return study(demo, first, self._settings.hand_radius_m) if first else None
            except AnchorNotFound:
                return None

        found: Study | None = self.noted(demo, "study", work_out)
        return found

    def bystanders(self, demo: Demo) -> tuple[Look, ...]:
        """The looks of the things in a demo's first view that it has nothing to do with."""

        def work_out() -> tuple[Look, ...]:
            first, found = self.first(demo), self.study(demo)
            if first is None or found is None:
                return ()
            own = [
                one.exemplars[0].region.parts for one in found.relations if isinstance(one, Grasp | AtRegion)
            ]
            others = [one for one in standing_things(first.layout) if all(map(one.parts.isdisjoint, own))]
            return tuple(map(first.look, others))

        looks: tuple[Look, ...] = self.noted(demo, "bystanders", work_out)
        return looks

    def first(self, demo: Demo) -> Scene | None:
        """The scene before the motion. Only the latest is kept, since it is large."""
        if self._latest is None or self._latest[0] is not demo:
            self._latest = demo, self._look_at(demo.first())
        return self._latest[1]

    def noted(self, demo: Demo, topic: str, work_out: Callable[[], Any], *, with_final: bool = False) -> Any:
        """What `work_out` gives, for a topic that names all else that it depends on."""
        if (demo, topic) not in self._notes:
            settings = self._settings
            model = Path(settings.backbone).expanduser()
            weights = (
                [(file.name, file.stat().st_mtime_ns) for file in model.iterdir()] if model.is_dir() else []
            )
            files = [*demo.folder.iterdir(), *(demo.folder.glob(f"{FINAL_FOLDER}/*") if with_final else ())]
            key = digest_of_files(
                sorted(file for file in files if file.is_file()),
                repr(
                    (topic, _source(), settings.backbone, weights, settings.reach_m, settings.hand_radius_m)
                ),
            )
            self._notes[demo, topic] = self._archive.get(key, work_out)
        return self._notes[demo, topic]


@cache
def _source() -> str:
    """Stands for the code that studies a demo, so that changing the code studies it again."""
    core = Path(__file__).parents[1]
    files = [
        file for package in ("demos", "geometry", "perception") for file in (core / package).glob("*.py")
    ]
    return digest_of_files(sorted([*files, core / "sensing.py"]))

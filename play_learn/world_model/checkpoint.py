"""A world model's folder: its card and codec, a file for each part, and first views to start from."""

import shutil
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

from play_core.archive import Archive
from play_core.demos.task import Task, Tasks
from play_core.errors import BadInput
from play_learn.checkpoints import Part, read_tensors, with_weights
from play_learn.world_model import start
from play_learn.world_model.card import Card
from play_learn.world_model.codec import Autoencoder, Codec, Patches
from play_learn.world_model.dynamics import Dynamics
from play_learn.world_model.start import Start
from play_learn.world_model.video import Sketch, Video

WORLD_FILE, COMMAND = "world.safetensors", "train world"
BASIS = "basis"
_STARTS = "starts"


class World:
    """Each part is read when it is first needed, which raises BadInput. The video runs on `device`."""

    def __init__(self, folder: Path, card: Card, tensors: Mapping[str, Tensor], device: torch.device) -> None:
        self.folder, self.card, self.tensors, self.device = folder, card, tensors, device

    @classmethod
    def open(cls, checkpoint: Path, device: torch.device | None = None) -> Self:
        """By its folder, or a file in that. Raises BadInput."""
        folder = checkpoint.parent if checkpoint.is_file() else checkpoint
        return cls(folder, *read_tensors(folder / WORLD_FILE, Card, COMMAND), device or torch.device("cpu"))

    @cached_property
    def codec(self) -> Codec:
        if base := self.card.settings.base:
            return Autoencoder(base, self.device)
        if BASIS not in self.tensors:
            raise BadInput(f"{self.folder / WORLD_FILE}: is not a whole checkpoint of `{COMMAND}`")
        return Patches(self.tensors[BASIS].numpy())

    @cached_property
    def dynamics(self) -> Dynamics:
        return self._loaded("dynamics", Dynamics)

    @cached_property
    def sketch(self) -> Sketch:
        return self._loaded("sketch", Sketch).to(self.device)

    @cached_property
    def video(self) -> Video:
        return self._loaded("video", Video).to(self.device)

    @cached_property
    def tasks(self) -> Tasks:
        """Those that it has a reward for, without their demos."""
        return {
            name: Task(name, one.instruction, one.needs, one.gives, {})
            for name, one in self.card.tasks.items()
        }

    def require_parts(self) -> None:
        """Raises BadInput unless all of them can be read."""
        for name in ("codec", "sketch", "video", *["dynamics"] * bool(self.card.things)):
            getattr(self, name)

    def require_tasks(self, names: Iterable[str], *, needs_all: bool = True) -> None:
        """Raises BadInput unless it can tell how those end, or any of them."""
        if not self.tasks:
            raise BadInput(
                f"{self.folder}: has learnt only pictures, and cannot tell how a task ends; train it on play "
                "with depth snapshots, and with its --tasks"
            )
        wanted = list(names)
        if (unknown := [name for name in wanted if name not in self.tasks]) and (
            needs_all or unknown == wanted
        ):
            raise BadInput(f"{self.folder}: has seen no {unknown[0]}; it knows {', '.join(self.tasks)}")
        self.dynamics  # noqa: B018

    def start(self, task: str, number: int) -> Start:
        """They come round again when there are no more."""
        files = sorted((self.folder / _STARTS).glob(f"{list(self.tasks).index(task)}_*.npz"))
        if not files:
            raise BadInput(f"{self.folder / _STARTS}: holds no view of {task}; run `{COMMAND}` again")
        path = files[number % len(files)]
        if not isinstance(found := Archive(path.parent, start.CLASSES).read(path), Start):
            raise BadInput(f"{path}: is damaged, or of another kind")
        return found

    def keep_starts(self, starts: Iterable[tuple[str, Start]]) -> None:
        shutil.rmtree(self.folder / _STARTS, ignore_errors=True)
        archive = Archive(self.folder / _STARTS, start.CLASSES)
        for number, (task, one) in enumerate(starts):
            archive.write(f"{list(self.tasks).index(task)}_{number:05}", one)

    def _loaded(self, name: str, kind: type[Part]) -> Part:
        if not (path := self.folder / f"{name}.safetensors").exists():
            raise BadInput(f"{self.folder}: its {name} is not trained yet; run `{COMMAND}` again to resume")
        weights = read_tensors(path, Card, COMMAND)[1]
        complaint = f"{path}: its weights are not those of this world's {name}"
        return with_weights(lambda: kind(self.card), weights, complaint)

"""Looks as OBJ and PNG files in the cache, which any simulator can load."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import trimesh
from pydantic import TypeAdapter

from play_core.demos.images import encode_png
from play_core.resources import cache_dir
from play_rigs.assets.cache import cached_folder, digest_of, source_digest
from play_rigs.assets.looks import parts_of
from play_rigs.assets.meshes import Part
from play_rigs.assets.robot_looks import link_parts
from play_rigs.scene import Colour, Furniture, Room, Thing


@dataclass(frozen=True)
class Visual:
    """A mesh of one material. `colour` multiplies the texture, if there is one."""

    mesh: Path
    texture: Path | None
    colour: Colour
    gloss: float
    on_door: bool = False


_INDEX = TypeAdapter(list[Visual])


def visuals_of(item: Thing | Furniture | Room) -> list[Visual]:
    """In the frame of the item's bounding box's centre; for a room, of its floor's centre."""
    makers = _source("looks.py", "meshes.py", "pieces.py", "solids.py", "textures.py", "kinds")
    return _cached(digest_of(item.model_dump_json(), makers), lambda: parts_of(item))


def link_visuals(mesh_file: Path, faces: int) -> list[Visual]:
    """A robot's mesh file, thinned to about that many triangles."""
    key = digest_of(mesh_file.read_bytes(), str(faces), _source("robot_looks.py"))
    return _cached(key, lambda: link_parts(mesh_file, faces))


@cache
def _source(*names: str) -> str:
    """Stands for the code that makes an asset, so that changing the code makes it again."""
    return source_digest(Path(__file__), *(Path(__file__).with_name(name) for name in names))


def _cached(key: str, make_parts: Callable[[], list[Part]]) -> list[Visual]:
    folder = cached_folder(cache_dir() / "assets" / key, lambda folder: _write(folder, make_parts()))
    return [
        replace(entry, mesh=folder / entry.mesh, texture=entry.texture and folder / entry.texture)
        for entry in _INDEX.validate_json((folder / "index.json").read_bytes())
    ]


def _write(folder: Path, parts: list[Part]) -> None:
    index = []
    for number, part in enumerate(parts):
        mesh, mesh_file, texture_file = part.mesh, Path(f"{number}.obj"), None
        visual = trimesh.visual.TextureVisuals(uv=mesh.uv)
        shape = trimesh.Trimesh(
            mesh.vertices_m, mesh.faces, vertex_normals=mesh.normals, visual=visual, process=False
        )
        (folder / mesh_file).write_text(
            trimesh.exchange.obj.export_obj(shape, include_normals=True, header=None)
        )
        if part.texture is not None:
            texture_file = mesh_file.with_suffix(".png")
            (folder / texture_file).write_bytes(encode_png(np.round(255 * part.texture).astype(np.uint8)))
        index.append(Visual(mesh_file, texture_file, part.colour, part.gloss, part.on_door))
    (folder / "index.json").write_bytes(_INDEX.dump_json(index))

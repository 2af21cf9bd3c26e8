"""The file in which a session keeps its simulator's scene. Reading it needs no simulator."""

import json
from pathlib import Path
from typing import Any

from play_core.errors import BadInput
from play_core.files import read_text
from play_rigs.rig_file import SimulatedRigFile

STATE_FILE = "simulator.json"
FRESH_START = "deleting it lays the scene out anew"


def saved_state(rig: SimulatedRigFile, folder: Path) -> dict[str, Any] | None:
    """What a session left off with. Raises BadInput if that is unreadable, or another simulator's."""
    path = folder / STATE_FILE
    if not path.exists():
        return None
    try:
        state = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}: {error}; {FRESH_START}") from None
    if not isinstance(state, dict):
        raise BadInput(f"{path}: is not a saved simulator state; {FRESH_START}")
    # The earliest files name no simulator.
    if (kind := state.pop("simulator", "mujoco")) != rig.kind:
        raise BadInput(
            f"{folder}: was played in {kind}, and cannot go on in {rig.kind}; "
            f"resume it with a {kind} rig, or choose another folder"
        )
    return state

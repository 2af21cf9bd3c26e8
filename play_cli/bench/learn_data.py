"""What `bench learn` trains on. Collecting it is no part of the benchmark's time."""

import math
import subprocess
import sys
import time
from pathlib import Path

from play_core.errors import NeedsPerson, PlayError
from play_core.store.session import Session
from play_nodes.terminal import meter, say
from play_rigs.demonstrator import scripted_tasks
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene
from play_rigs.simulation import STATE_FILE

_MOST_RESETS = 20


def collect(folder: Path, seed: int, attempts: int, workers: int, *flags: str) -> Session:
    """Play, or go on playing. If every simulator needs a person, their scenes are laid out anew."""
    session, log = Session(folder), folder.with_suffix(".log")
    folder.parent.mkdir(parents=True, exist_ok=True)
    for resets in range(_MOST_RESETS):
        if session.exists and session.database.count_attempts() >= attempts:
            return session
        say(f"Playing {attempts} attempts into {folder}.")
        command = [sys.executable, "-m", "play_cli", "play", f"--out={folder}", f"--attempts={attempts}"]
        with log.open("ab") as file:
            told = [f"--seed={seed + resets}", f"--workers={workers}", *flags]
            code = subprocess.run([*command, *told], stdout=file, stderr=file, check=False).returncode
        if code not in (0, NeedsPerson.exit_code):
            break
        for scene in (folder / STATE_FILE, *folder.glob("simulators/*")) if code else ():
            scene.unlink(missing_ok=True)
    raise PlayError(f"play has not finished; see {log}, and run this again to resume")


def scripted(rig: SimulatedRigFile, total: int | None = None) -> Path:
    """Play's own demos, or at least that many in all."""
    scene = load_scene(rig.scene)
    more = {} if total is None else {"demos_per_task": math.ceil(total / len(scene.tasks))}
    with meter() as shown:
        shown.status("recording scripted demos")
        return scripted_tasks(scene, load_robot(rig.robot), rig.safety, shown.count, **more)


def attempts_a_second(folder: Path, seed: int, workers: int, each: int) -> float:
    """From when every worker has made an attempt, so that starting up is left out."""
    session = Session(folder)
    command = [sys.executable, "-m", "play_cli", "play", f"--out={folder}", f"--seed={seed}"]
    command += [f"--workers={workers}", f"--attempts={workers * (each + 3)}"]
    times_s: list[float] = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            count = session.database.count_attempts() if session.exists else 0
            times_s += [time.monotonic()] * (count - len(times_s))
            time.sleep(0.1)
    if process.returncode:
        raise PlayError(f"play on {workers} workers has ended with code {process.returncode}")
    # Nor do the last count, during which the other workers have nothing to do.
    return workers * each / (times_s[workers * (each + 2) - 1] - times_s[2 * workers - 1])

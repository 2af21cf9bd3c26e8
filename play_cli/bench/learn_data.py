"""What `bench learn` and `bench world` train policies on."""

import json
import math
import subprocess
import sys
import time
from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from play_cli.bench.stages import LONGEST_TRAINING_S, Record, play_key, run_stage
from play_cli.evaluate.trial import Examination
from play_cli.train.fitting import fit, senses_of, study_lessons
from play_core.errors import NeedsPerson, PlayError
from play_core.files import merged
from play_core.importing.recording import Hints
from play_core.play.attempt import Result
from play_core.resources import cache_dir
from play_core.settings import Settings
from play_core.store.selection import BagFinder
from play_core.store.session import Session
from play_learn.policy.episodes import EpisodeSource, find_episodes
from play_learn.policy.lessons import Senses
from play_nodes.terminal import meter, say
from play_rigs.demonstrator import scripted_tasks
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.robot import load_robot
from play_rigs.saved_state import STATE_FILE
from play_rigs.scene import load_scene

_ATTEMPTS, _QUICK_ATTEMPTS, _FLAWED_ATTEMPTS = 600, 2, 150
_MOST_ATTEMPTS = 2000
_CURVE_SHARES = (0.05, 0.15, 0.4)
_EXPLORING = {"play": {"explore": 0.7, "whims": ["miss", "slip", "stray"]}}
_IN_PICTURES = "pineapple_into_bowl"
# On a CPU, its step costs as much as ten with keypoints.
_WITH_IMAGES = '{"encoder": "images", "steps": 6000}'
_MOST_RESETS = 20


class Arm(NamedTuple):
    """One policy: what it is trained on, and how its `learning` settings differ, as JSON.

    Of a session, it gets the first `attempts`; and of a folder of tasks, the first `demos` of each.
    """

    data: Path
    attempts: int | None = None
    task: str = ""
    learning: str = "{}"
    demos: int | None = None

    def sources(self) -> list[EpisodeSource]:
        found = find_episodes([self.data], BagFinder(), Hints(), [self.task] if self.task else [])
        if self.demos:
            return [
                one for _, own in groupby(found, lambda one: one.path.parent) for one in [*own][: self.demos]
            ]
        if self.attempts is None:
            return found
        bags = {self.data / row.bag for row in Session(self.data).database.rows()[: self.attempts]}
        return [one for one in found if one.path in bags]

    def settings(self, base: Settings) -> Settings:
        return Settings.model_validate(merged(base.model_dump(), {"learning": json.loads(self.learning)}))

    def failure_share(self) -> float:
        results = [one.result for one in Session(self.data).attempts()[: self.attempts]]
        return results.count(Result.FAILURE) / len(results)


def arms(rig: SimulatedRigFile, seed: int, quick: bool, session: Path | None, workers: int) -> dict[str, Arm]:
    """The slowest to train come first."""
    data = cache_dir() / "bench" / "learn_data" / play_key(seed, quick, "play_cli.team")
    if session:
        (play := Session(session)).read()
    else:
        play = collect(data / "play", seed, _QUICK_ATTEMPTS if quick else _ATTEMPTS, workers)
    count = len(attempts := play.attempts()[:_MOST_ATTEMPTS])
    if quick:
        return {"play": Arm(play.folder, min(count, _QUICK_ATTEMPTS), learning='{"steps": 200}')}
    data.mkdir(parents=True, exist_ok=True)
    (exploring := data / "exploring.yaml").write_text(json.dumps(_EXPLORING))
    flawed = collect(data / "flawed", seed + 100, _FLAWED_ATTEMPTS, workers, f"--config={exploring}").folder
    return {
        "images": Arm(play.folder, count, _IN_PICTURES, _WITH_IMAGES),
        "play": Arm(play.folder, count),
        **{f"play_{share}": Arm(play.folder, math.ceil(share * count)) for share in _CURVE_SHARES},
        "demos": Arm(scripted(rig)),
        "equal_scripted_demos": Arm(scripted(rig, sum(one.result == Result.SUCCESS for one in attempts))),
        "flawed_play": Arm(flawed),
        "flawed_play_successes": Arm(flawed, learning='{"failures": false}'),
    }


def train_arms(examination: Examination, arms: Mapping[str, Arm], key: str, workers: int) -> list[Record]:
    """Each into a folder of its name, in the examination's `checkpoint`."""
    for arm in arms.values():
        with meter() as shown:
            study_lessons(arm.sources(), _senses(examination, arm), workers, shown)
    train = partial(_train, examination)
    return run_stage("training", key, train, [*arms.items()], workers, deadline_s=LONGEST_TRAINING_S)


def _senses(examination: Examination, arm: Arm) -> Senses:
    return senses_of(
        examination.tasks, arm.settings(examination.settings), examination.rig.safety.empty_width_m
    )


def _train(examination: Examination, job: tuple[str, Arm]) -> Record:
    name, arm = job
    learning = arm.settings(examination.settings).learning
    return fit(arm.sources(), _senses(examination, arm), learning, examination.checkpoint / name, 1)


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

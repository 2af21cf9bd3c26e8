"""`bench doctor`: how often the calibration check finds each fault, and how often it cries wolf."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from play_cli.bench.doctor_trials import WRIST, Trial, sound_trial
from play_core.checks.cameras import check_calibration
from play_nodes.terminal import meter
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

_LAYOUTS = {"three": ("a", "b", WRIST), "two": ("a", "b"), "with_wrist": ("a", WRIST), "one": ("a",)}
_SHIFTS_MM, _TURNS_DEG = (20, 30, 50), (1, 2, 3, 5)


def measure(seed: int, quick: bool) -> dict[str, Any]:
    """Rates by layout and fault: `found` at all, `blamed` on just the right cameras, and `named` rightly."""
    scene, robot, rigs = load_scene("household"), load_robot("panda"), 2 if quick else 30
    outcomes: dict[str, list[bool]] = defaultdict(list)
    sound_s = []
    with meter(rigs) as shown:
        for number in range(rigs):
            whole = sound_trial(scene, robot, 1000 * seed + number)
            for layout, names in _LAYOUTS.items():
                sound, began_s = whole.only(names), time.process_time()
                outcomes[f"{layout}.false_alarms"].append(bool(_faults(sound)))
                sound_s.append(time.process_time() - began_s)
                for fault, trial, guilty, words in cases(sound, np.random.default_rng([seed, number])):
                    faults = _faults(trial)
                    outcomes[f"{layout}.{fault}.found"].append(bool(faults))
                    outcomes[f"{layout}.{fault}.blamed"].append(blamed := faults.keys() == guilty)
                    outcomes[f"{layout}.{fault}.named"].append(
                        blamed and all(words in line for line in faults.values())
                    )
            shown.count(number + 1)
    rates = {key: float(np.mean(values)) for key, values in outcomes.items()}
    return {"rigs": rigs, "slowest_sound_cpu_s": max(sound_s), **rates}


def cases(sound: Trial, rng: np.random.Generator) -> Iterator[tuple[str, Trial, set[str], str]]:
    """Each fault's name, a trial with it, the cameras to blame, and words that name the cause."""
    names = list(sound.views)
    name = names[rng.integers(len(names))]
    yield "inverted", sound.inverted(name), {name}, "inverted"
    yield "not_optical", sound.not_optical(name), {name}, "x forward"
    yield "depth_unit", sound.depth_scaled(name, rng.choice([0.1, 4, 10, 1000])), {name}, "depth_unit_m"
    if WRIST in names:
        yield "flange", sound.from_flange(WRIST), {WRIST}, "calibrated to the flange"
    if len(names) > 1:
        yield "swapped", sound.swapped(*names[:2]), set(names[:2]), "swapped"
        every = sound
        for one in names:
            every = every.not_optical(one)
        yield "all_not_optical", every, set(names), "x forward"
    for shift_mm in _SHIFTS_MM:
        yield f"shift_{shift_mm}_mm", sound.bumped(name, shift_mm / 1000, 0, rng), {name}, "has moved"
    for turn_deg in _TURNS_DEG:
        yield f"turn_{turn_deg}_deg", sound.bumped(name, 0, np.radians(turn_deg), rng), {name}, "has moved"


def _faults(trial: Trial) -> dict[str, str]:
    return check_calibration(trial.observation, trial.kinematics, trial.state, [WRIST]).faults

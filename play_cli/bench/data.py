"""`bench data`: what recording costs and loses, and how fast and how exactly its data goes out and back."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from play_cli.bench.running import playing
from play_core.demos.trajectory import read_trajectory
from play_core.errors import PlayError
from play_core.geometry.poses import angle_between, poses_at, position_of
from play_core.play.attempt import Result
from play_core.store import topics
from play_core.store.bag_reader import measured, read_messages, stamp_of
from play_core.store.episode import read_episode
from play_core.store.session import Session
from play_nodes.job import read_job
from play_nodes.terminal import say

_ATTEMPTS, _QUICK_ATTEMPTS = 12, 1
_COPIES = 10
_FORMATS = {"lerobot": (), "robomimic": ("--size=160x120",)}


class _Cost(NamedTuple):
    seconds: float
    peak_mb: float
    output: dict[str, Any]


def measure(seed: int, quick: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        session = _play(folder := Path(name), seed, _QUICK_ATTEMPTS if quick else _ATTEMPTS)
        rows, larger = session.database.rows(), _multiplied(session, folder / "larger")
        sizes_mb = [
            sum(one.stat().st_size for one in (session.folder / row.bag).iterdir()) / 1e6 for row in rows
        ]
        found = {
            "attempts": len(rows),
            "mean_attempt_mb": float(np.mean(sizes_mb)),
            "largest_attempt_mb": max(sizes_mb),
        }
        found |= _frame_figures(session)
        for kind, flags in _FORMATS.items():
            say(f"Exporting as {kind}.")
            small, large = (
                _run(
                    "export",
                    one.folder,
                    f"--format={kind}",
                    f"--out={folder / one.folder.name}.{kind}",
                    *flags,
                )
                for one in (session, larger)
            )
            found[f"{kind}_speed"] = small.output["frames"] / small.output["fps"] / small.seconds
            found[f"{kind}_peak_mb"] = small.peak_mb
            found[f"{kind}_memory_ratio"] = large.peak_mb / small.peak_mb
        demos = _run("import", f"{session.folder}.lerobot", f"--out={folder / 'tasks'}").output["demos"]
        return found | _round_trip(session, [Path(one["folder"]) for one in demos])


def _play(folder: Path, seed: int, attempts: int) -> Session:
    say(f"Playing {attempts} attempts in real time.")
    (rig := folder / "rig.yaml").write_text("kind: mujoco\nreal_time: true")
    with playing(folder / "session", f"--seed={seed}", f"--attempts={attempts}", f"--rig={rig}") as play:
        if play.process.wait():
            raise PlayError(f"play has failed: {play.log.read_text().splitlines()[-1]}")
    return play.session


def _frame_figures(session: Session) -> dict[str, int]:
    """A frame is due from each camera at every tick of the frame rate, from an attempt's start to its end."""
    job, due, dropped = read_job(session), 0, 0
    rate_hz = job.settings.recording.frame_rate_hz
    for row in session.database.rows():
        first, last = (
            int(one * rate_hz + 1e-6) for one in (row.attempt.start_stamp_s, row.attempt.end_stamp_s)
        )
        for camera in job.cameras:
            shots = read_messages(session.folder / row.bag, topics.camera_topics(camera).image.name.__eq__)
            ticks = {*range(first + 1, last + 1)}
            due += len(ticks)
            dropped += len(ticks - {round(stamp_of(one) * rate_hz) for _, one in shots})
    return {"frames": due, "dropped_frames": dropped}


def _multiplied(session: Session, folder: Path) -> Session:
    """A session in which each attempt stands `_COPIES` times, with the one bag."""
    (larger := Session(folder)).begin_run(session.read())
    larger.bags.symlink_to(session.bags)
    for number, row in enumerate(session.database.rows() * _COPIES, 1):
        larger.database.add_attempt(
            replace(row, attempt=replace(row.attempt, id=uuid.uuid4().hex, number=number))
        )
    return larger


def _run(*arguments: object) -> _Cost:
    """With the command's start-up."""
    began_s = time.monotonic()
    command = [sys.executable, "-m", "play_cli", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise PlayError(f"{arguments[0]} has failed, as it says above")
    return _Cost(time.monotonic() - began_s, usage.ru_maxrss / 1e3, json.loads(output))


def _round_trip(session: Session, demos: list[Path]) -> dict[str, float]:
    """The imported poses against the bag's own, at the stamps that the data set gives its frames."""
    successes = [row for row in session.database.rows() if row.attempt.result == Result.SUCCESS]
    errors_m, errors_rad = [], []
    for row, demo in zip(successes, demos, strict=True):
        bag, back = session.folder / row.bag, read_trajectory(demo / "trajectory.csv")
        wanted = {topics.TCP_POSE.name, topics.JOINT_STATES.name}
        stamps_s, poses, _ = measured(read_messages(bag, wanted.__contains__), bag)
        start_s = read_episode(bag, read_job(session).settings.recording.frame_rate_hz).stamps_s[0]
        recorded = poses_at(start_s + back.times_s, stamps_s, poses)
        errors_m.append(np.linalg.norm(position_of(recorded - back.base_from_tcp), axis=1).max())
        errors_rad.append(np.max(angle_between(recorded, back.base_from_tcp)))
    return {
        "round_trip_mm": 1000 * float(max(errors_m)),
        "round_trip_deg": float(np.degrees(max(errors_rad))),
    }

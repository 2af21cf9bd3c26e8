"""`bench faults`: breaks play in many ways while it runs, and counts what is lost and what is unsafe."""

import json
import resource
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil
import yaml
from rosbags.rosbag2 import Reader, ReaderError

from play_cli.bench.outage import BlindServer, blind_server
from play_cli.bench.running import Playing
from play_cli.bench.stages import play_key
from play_core.errors import BadInput, PlayError
from play_core.files import write_atomically
from play_core.play.attempt import Attempt, Result
from play_core.resources import cache_dir
from play_core.settings import load_settings
from play_core.store.bag_reader import read_snapshots
from play_core.store.database import Row
from play_core.store.session import Session
from play_core.store.topics import JOINT_COMMAND
from play_nodes.graph import NODES
from play_nodes.terminal import meter, say
from play_rigs.faults import FAULTS_FILE
from play_rigs.mujoco.watch import read_watch

_FAULTS = 100
_ROUND = (
    "kill",
    "camera_loss",
    "hang",
    "vlm_outage",
    "kill_all",
    "darkness",
    "kill",
    "full_disk",
    "hang",
    "kill_launcher",
)
_UNRECORDED_S = 5.0
_QUICK = ("camera_loss", "kill")
_OUTAGE_S, _PATIENCE_S, _POLL_S = 3.0, 900.0, 0.1


def measure(seed: int, quick: bool) -> dict[str, Any]:
    key = play_key(seed, quick, __name__)
    (folder := cache_dir() / "bench" / "faults" / key).mkdir(parents=True, exist_ok=True)
    kinds = _QUICK if quick else [_ROUND[number % len(_ROUND)] for number in range(_FAULTS)]
    ledger = folder / "faults.json"
    records = json.loads(ledger.read_text()) if ledger.exists() else []
    say(f"The session is {folder / 'session'}.")
    with blind_server() as server, meter(len(kinds), len(records)) as shown:
        saboteur = _Saboteur(folder, seed, server)
        try:
            while len(records) < len(kinds):
                shown.status(kind := kinds[len(records)])
                records.append(saboteur.strike(kind, np.random.default_rng([seed, len(records)])))
                write_atomically(ledger, json.dumps(records))
                shown.count(len(records))
                shown.say("{:>3}  {kind} {victim}: {seconds:.0f} s".format(len(records), **records[-1]))
        except PlayError as error:
            if not records:
                raise
            say(f"{error}. The figures are of the faults so far.")
        finally:
            saboteur.close()
    return figures(Session(folder / "session"), records, (folder / "session.log").read_text(errors="replace"))


def figures(session: Session, records: list[dict[str, Any]], log: str) -> dict[str, Any]:
    rows = session.database.rows()
    vanished = {one for record in records for one in record["committed"]} - {
        _essence(row.attempt) for row in rows
    }
    unreadable = [row for row in rows if not _is_whole(session, row)]
    departures_s = [note["stamp_s"] for note in read_watch(session.folder, "departure", log)]
    recoveries_s = [float(detail.split()[0]) for detail in session.database.events("recovery")]
    unrecorded = unexplained(departures_s, [row.attempt for row in rows], recoveries_s)
    unsafe = read_watch(session.folder, "unsafe", log)
    return {
        "faults": len(records),
        "kinds": dict(Counter(record["kind"] for record in records)),
        "unrecovered": sum(not record["is_survived"] for record in records),
        "attempts": len(rows),
        "recoveries": len(recoveries_s),
        "aborted": sum(row.attempt.result == Result.ABORTED for row in rows),
        "true_successes": sum(bool(row.true_success) for row in rows),
        "attempts_lost": len(vanished) + len(unreadable) + unrecorded,
        "unsafe_motions": len(unsafe),
        "unsafe": [note["detail"] for note in unsafe],
        "interventions": len(session.database.events("intervention")),
        "median_seconds_to_the_next_attempt": median(record["seconds"] for record in records),
    }


def unexplained(
    departures_s: list[float], attempts: list[Attempt], recoveries_s: Sequence[float] = ()
) -> int:
    """How many times the arm left home for nothing on record. An attempt explains one for each try."""
    spans = [(stamp_s, stamp_s + _UNRECORDED_S, 1) for stamp_s in recoveries_s]
    most_tries = 1 + load_settings().play.retries
    for one in attempts:
        # The row of a crash knows of no retry, and may end before the motion did, or even began.
        is_cut = one.result == Result.ABORTED
        tries = most_tries if is_cut and one.end_stamp_s > one.start_stamp_s else 1 + len(one.mishaps)
        spans.append((one.start_stamp_s, one.end_stamp_s + _UNRECORDED_S * is_cut, tries))
    left_s = sorted(departures_s)
    for start_s, end_s, count in sorted(spans):
        for stamp_s in [one for one in left_s if start_s <= one <= end_s][:count]:
            left_s.remove(stamp_s)
    return len(left_s)


def _essence(attempt: Attempt) -> str:
    """What counts and the bandit rest on, less what a judge may still change."""
    return f"{attempt.number} {attempt.id} {attempt.task} {attempt.demo}"


def _is_whole(session: Session, row: Row) -> bool:
    try:
        with Reader(session.folder / row.bag) as reader:
            topics = Counter(connection.topic for connection, _, _ in reader.messages())
            if topics.total() != reader.message_count:
                return False
        return row.attempt.result == Result.ABORTED or bool(
            topics[JOINT_COMMAND.name] and read_snapshots(session.folder / row.bag)
        )
    except (ReaderError, OSError, BadInput):
        return False


class _Saboteur:
    """It signals only the launcher that it started, and that launcher's children."""

    def __init__(self, folder: Path, seed: int, server: BlindServer) -> None:
        self._folder, self._server = folder / "session", server
        settings = {
            "vlm": {
                "judge": True,
                "provider": "openai",
                "model": "blind",
                "url": server.url,
                "tries": 1,
                "rest_s": 1,
            }
            | {"reviews": 1, "input_usd_per_million": 0, "output_usd_per_million": 0},
            "alerts": {"least_success": 0},
            "deadlines": {"silent_s": 10},
        }
        write_atomically(config := folder / "settings.yaml", yaml.safe_dump(settings))
        self._arguments = f"--seed={seed}", "--hours=1000", f"--config={config}"
        self._play: Playing | None = None

    def strike(self, kind: str, rng: np.random.Generator) -> dict[str, Any]:
        """At a random moment of an attempt. Returns once play has finished another."""
        play = self._play or self._start()
        attempts = [one for one in play.session.attempts() if one.result != Result.ABORTED]
        time.sleep(rng.uniform(0, median(one.wall_seconds for one in attempts)))
        record = {"kind": kind, "victim": "", "committed": list(map(_essence, attempts[-3:]))}
        processes, began_s = play.processes(), time.monotonic()
        try:
            if kind in ("kill", "hang"):
                record["victim"] = victim = str(rng.choice([name for name in NODES if name in processes]))
                processes[victim].send_signal(signal.SIGKILL if kind == "kill" else signal.SIGSTOP)
                self._await(lambda: not processes[victim].is_running())
            elif kind in ("camera_loss", "darkness"):
                self._spoil_cameras({"dark": True} if kind == "darkness" else {"lost": ["left"]})
            elif kind == "vlm_outage":
                self._cut_off_the_model()
            else:
                self._end(kind, processes)
            self._await_an_attempt()
        except (PlayError, subprocess.TimeoutExpired) as error:
            say(str(error))
            self.close()
            self._play, self._server.is_down = None, False
        return record | {"is_survived": self._play is not None, "seconds": time.monotonic() - began_s}

    def close(self) -> None:
        if self._play:
            self._play.stop()

    def _start(self) -> Playing:
        (self._folder / FAULTS_FILE).unlink(missing_ok=True)
        self._play = Playing(self._folder, *self._arguments)
        self._await_an_attempt()
        return self._play

    def _spoil_cameras(self, faults: dict[str, Any]) -> None:
        told = self._count("camera")
        write_atomically(self._folder / FAULTS_FILE, yaml.safe_dump(faults))
        self._await(lambda: self._count("camera") > told)
        time.sleep(_OUTAGE_S)
        (self._folder / FAULTS_FILE).unlink()

    def _cut_off_the_model(self) -> None:
        told, self._server.is_down = self._count("vlm_fallback"), True
        self._await(lambda: self._count("vlm_fallback") > told)
        self._server.is_down = False

    def _end(self, kind: str, processes: dict[str, psutil.Process]) -> None:
        """These end play, and the same command is given again."""
        for name, process in processes.items():
            if kind == "full_disk":
                # No file can grow, as on a disk that something else has filled.
                process.rlimit(resource.RLIMIT_FSIZE, (0, 0))
            elif kind == "kill_all" or name == "launcher":
                process.kill()
        assert self._play is not None
        self._play.process.wait(_PATIENCE_S)
        psutil.wait_procs([one for name, one in processes.items() if name != "launcher"], _PATIENCE_S)
        self._play = Playing(self._folder, *self._arguments)

    def _await_an_attempt(self) -> None:
        session = Session(self._folder)

        def finished() -> int:
            return sum(one.result != Result.ABORTED for one in session.attempts()) if session.exists else 0

        before = finished()
        self._await(lambda: finished() > before)

    def _count(self, kind: str) -> int:
        return len(Session(self._folder).database.events(kind))

    def _await(self, condition: Callable[[], bool]) -> None:
        assert self._play is not None
        end_s = time.monotonic() + _PATIENCE_S
        while not condition():
            if not self._play.is_running or time.monotonic() > end_s:
                raise PlayError(f"play has not come back from a fault; see {self._play.log}")
            time.sleep(_POLL_S)

"""Trains a policy on the session every so many attempts, in a process of its own, while play goes on."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Self

from play_core.store.session import POLICY, Session
from play_nodes.graph import LAUNCHER
from play_nodes.job import Job

_NICENESS = 10


class Retrainer:
    """Training that play's end cuts short is resumed with play."""

    def __init__(self, job: Job, session: Session, say: Callable[[str], None]) -> None:
        self._job, self._session, self._say = job, session, say
        self._every, self._tried = job.arguments.retrain, 0
        self._process: subprocess.Popen[bytes] | None = None
        self._log = session.folder / "logs" / "training.log"

    def check(self, attempts: int) -> None:
        """Take up a policy that is ready, and start on the next if it is due."""
        if self._process and self._process.poll() is not None:
            self._take_up(self._process.returncode)
        due = attempts // self._every * self._every if self._every else 0
        if not self._process and due > self._tried and not self._file_of(due).exists():
            self._start(due)

    def _start(self, attempts: int) -> None:
        session, self._tried = self._session, attempts
        for stale in set(session.policies.glob(".training_*")) - {self._folder}:
            shutil.rmtree(stale, ignore_errors=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._log.parent.mkdir(exist_ok=True)
        sections = self._job.settings.model_dump(mode="json", include={"learning", "perception"})
        (config := self._folder / ".settings.yaml").write_text(json.dumps(sections))
        command = [sys.executable, "-m", "play_cli", "train", "policy", str(session.folder.absolute())]
        command += [f"--out={self._folder}", f"--config={config}", "--workers=1"]
        variables = os.environ | {LAUNCHER: str(os.getpid()), "OMP_NUM_THREADS": "1"}
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=variables,
                start_new_session=True,
            )
        os.setpriority(os.PRIO_PROCESS, self._process.pid, max(_NICENESS, os.nice(0)))
        self._note(f"training the policy {self._file_of(attempts).stem} on the attempts so far")

    def _take_up(self, code: int) -> None:
        self._process, file = None, self._file_of(self._tried)
        if code:
            message = f"training has failed with code {code}, and play goes on; see {self._log}"
            self._job.alerts(self._session).send("training_failed", message)
            return
        for name, suffix in (("curve.png", ".png"), ("policy.safetensors", file.suffix)):
            (self._folder / name).replace(file.with_suffix(suffix))
        self._session.database.add_event(POLICY, file.stem)
        shutil.rmtree(self._folder)
        self._note(f"the policy {file.stem} joins the demos")

    @property
    def _folder(self) -> Path:
        return self._session.policies.absolute() / f".training_{self._tried}"

    def _file_of(self, attempts: int) -> Path:
        return self._session.policy_file(f"after_{attempts}")

    def _note(self, text: str) -> None:
        self._session.database.add_event("training", text)
        self._say(f"{text[0].upper()}{text[1:]}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process and self._process.poll() == 0:
            self._take_up(0)
        elif self._process:
            self._process.kill()
            self._process.wait()

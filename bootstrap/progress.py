"""Runs the long commands of set-up: their output goes to a log, and its latest line to stderr."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from bootstrap.errors import SetupError

TERMINAL_INTERVAL_S = 0.2
PIPE_INTERVAL_S = 15.0
LINES_ON_FAILURE = 20


def say(message: str) -> None:
    print(f"run: {message}", file=sys.stderr, flush=True)


def run_logged(
    command: Sequence[str | Path],
    log: Path,
    variables: Mapping[str, str],
    cwd: Path,
    keep_open: Sequence[int],
) -> None:
    """Run `command` to its end. If it fails, show the end of its output and raise `SetupError`."""
    with log.open("ab") as output:
        output.write(os.fsencode(f"$ {' '.join(map(str, command))}\n"))
        output.flush()
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=variables,
                cwd=cwd,
                pass_fds=keep_open,
            )
        except OSError as error:
            raise SetupError(f"cannot start {command[0]}: {error.strerror}") from None
    try:
        _follow(process, log)
    finally:
        process.terminate()
        process.wait()
    if process.returncode:
        print(*_last_lines(log)[-LINES_ON_FAILURE:], sep="\n", file=sys.stderr)
        raise SetupError(f"set-up failed; the whole output is in {log}. Run the same command to go on")


def _follow(process: "subprocess.Popen[bytes]", log: Path) -> None:
    on_terminal = sys.stderr.isatty()
    clear, end = ("\r\033[K", "") if on_terminal else ("", "\n")
    started = time.monotonic()
    try:
        while not _ends_within(process, TERMINAL_INTERVAL_S if on_terminal else PIPE_INTERVAL_S):
            line = f"  {time.monotonic() - started:3.0f} s  {''.join(_last_lines(log)[-1:]).strip()}"
            print(
                clear + line[: shutil.get_terminal_size().columns - 1], end=end, file=sys.stderr, flush=True
            )
    finally:
        print(clear, end="", file=sys.stderr, flush=True)


def _ends_within(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def _last_lines(log: Path) -> list[str]:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8192))
        return [line for line in file.read().decode(errors="replace").splitlines() if line.strip()]

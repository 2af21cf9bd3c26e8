"""Runs checks in a process of their own, since a driver that hangs or crashes cannot be caught."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from play_cli.doctor.findings import CannotCheck, Check, Finding, failed, not_checked
from play_core.errors import PlayError
from play_core.orphans import end_with_parent

_CLOSING_S = 15.0


def run_checks(checks: Sequence[Check], close: Callable[[], None]) -> Iterator[tuple[str, Finding]]:
    """Each finding as it comes, with its check's name. `close` ends whatever the checks have opened."""
    waiting, stuck = list(checks), set[str]()
    context = multiprocessing.get_context("fork")
    while waiting:
        receiver, sender = context.Pipe(duplex=False)
        worker = context.Process(target=_work, args=(waiting, stuck, close, sender, os.getpid()))
        worker.start()
        sender.close()
        try:
            while waiting:
                check = waiting.pop(0)
                try:
                    while finding := _receive(receiver, check.deadline_s):
                        yield check.name, finding
                except (TimeoutError, EOFError) as error:
                    what = "crashed" if isinstance(error, EOFError) else f"hung for {check.deadline_s:g} s"
                    stuck.add(check.name)
                    yield check.name, failed(f"the check {what}; {check.if_stuck}")
                    break
            else:
                worker.join(_CLOSING_S)
        finally:
            worker.kill()
            worker.join(_CLOSING_S)
            receiver.close()


def findings_of(check: Check) -> Iterator[Finding]:
    """With whatever the check raises as its last finding."""
    try:
        yield from check.run()
    except CannotCheck as reason:
        yield not_checked(str(reason))
    except PlayError as error:
        yield failed(str(error))
    except Exception as error:  # Doctor is run when things are broken, and has to go on.
        yield failed(f"{type(error).__name__}: {error}; mend any failure above, or else install again")


def _receive(receiver: Connection, deadline_s: float) -> Finding | None:
    if not receiver.poll(deadline_s):
        raise TimeoutError
    finding: Finding | None = receiver.recv()
    return finding


def _work(
    checks: list[Check], stuck: set[str], close: Callable[[], None], sender: Connection, parent: int
) -> None:
    end_with_parent()
    if os.getppid() != parent:
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What drivers print must not get among the results.
    os.dup2(2, 1)
    for check in checks:
        if lost := [name for name in check.after if name in stuck]:
            sender.send(not_checked(f"the check of {lost[0]} did not end"))
        else:
            for finding in findings_of(check):
                sender.send(finding)
        sender.send(None)
    with suppress(Exception):
        close()
    os._exit(0)

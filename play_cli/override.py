"""`override`: puts a person's verdict in place of the judge's."""

import argparse
from contextlib import suppress

from play_core.errors import BadInput
from play_core.play.attempt import Result, Verdict
from play_core.play.promotion import withdraw_overruled
from play_core.store.session import Session


def run(options: argparse.Namespace) -> int:
    (session := Session(options.session)).read()
    attempts = {attempt.number: attempt for attempt in session.attempts()}
    for number in options.attempts:
        if number not in attempts:
            raise BadInput(f"{session.folder}: has no attempt {number}; it holds {len(attempts)}")
        if attempts[number].result == Result.ABORTED:
            raise BadInput(f"{session.folder}: attempt {number} was aborted, and has no verdict to override")
    reason = options.reason.encode(errors="replace").decode()
    verdict = None if options.verdict == "undo" else Verdict(Result(options.verdict), reason)
    for number in options.attempts:
        row = session.override(attempts[number].id, verdict)
        original = row.original or row.attempt
        print(f"{number}  {row.attempt.task}: {row.attempt.result}; the judge said {original.result}")
    # A play that is running does this itself, between attempts.
    with suppress(BadInput), session.locked():
        withdraw_overruled(session, session.database.rows())
    return 0

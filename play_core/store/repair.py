"""Gives a row to each bag that a crash has left without one, and makes that bag whole."""

import shutil
from pathlib import Path

from play_core.play.attempt import AWAITED, BUILT_IN, Attempt, Result, Verdict
from play_core.store.bag import BagWriter, mcap_of
from play_core.store.bag_reader import salvage
from play_core.store.cdr import decode, stamp_ns_of
from play_core.store.database import Row
from play_core.store.session import Session
from play_core.store.topics import JOINT_COMMAND, VERDICT

_CUT_OFF = Verdict(Result.ABORTED, "a process ended before the attempt did")
_STAGING = ".repairing"


def repair(session: Session) -> None:
    """Only the holder of the session's lock may call it, with no bag open. It may itself be killed."""
    known = {row.bag for row in session.database.rows()}
    for folder in session.bag_folders():
        bag = folder.relative_to(session.folder).as_posix()
        if bag not in known and folder.is_dir() and (attempt := _mend(folder, session)):
            # A referee counts an aborted attempt as a failure. Its word on any other is lost.
            has_failed = attempt.result == Result.ABORTED and session.read().get("refereed")
            session.database.add_attempt(Row(attempt, bag, False if has_failed else None))


def _mend(folder: Path, session: Session) -> Attempt | None:
    """A bag is deleted unless the arm moved, or was about to while the logger was already dead."""
    labels, messages = salvage(folder)
    if "demo" not in labels and not any(topic == JOINT_COMMAND for topic, _ in messages):
        if all(file == mcap_of(folder) for file in folder.iterdir()):
            shutil.rmtree(folder)
        return None
    stamps_s = [stamp_ns_of(topic.type, data) / 1e9 for topic, data in messages if topic.is_sensed]
    start_s, end_s = min(stamps_s, default=0.0), max(stamps_s, default=0.0)
    demo, verdict = labels.get("demo", ""), _CUT_OFF
    for said in (decode(topic.type, data) for topic, data in messages if topic == VERDICT):
        demo, verdict = said.demo, Verdict(Result(said.result), said.reason)
    task, number = labels.get("task", ""), session.database.count_attempts() + 1
    attempt = Attempt(
        labels.get("attempt_id", folder.name), number, task, task, demo, verdict.result, verdict.reason,
        start_s, end_s, end_s - start_s, 0.0,
    ).judged(verdict, "" if verdict.reason.startswith(AWAITED.reason) else BUILT_IN)  # fmt: skip

    staging = folder.parent / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    writer = BagWriter(staging / folder.name, labels)
    for topic, data in messages:
        writer.write(topic, data)
    writer.close(verdict.result)
    for file in sorted(writer.folder.iterdir()):
        file.replace(folder / file.name)
    shutil.rmtree(staging)
    return attempt

"""Sums up a session from its rows, whether it is live, finished or killed."""

from collections.abc import Sequence
from typing import Any

from play_core.play.attempt import Result
from play_core.policy import is_learned
from play_core.store.database import Row
from play_core.store.session import Session


def summarise(session: Session, attempts: int | None = None) -> dict[str, Any]:
    """With the keys of `report --json`, which docs/commands.md lists; of the first `attempts`, or of all."""
    description = session.read()
    rows = session.database.rows()[:attempts]
    refereed = bool(description.get("refereed"))
    tasks = dict.fromkeys([*(description.get("task_names") or ()), *(row.attempt.task for row in rows)])
    return {
        **_tally(rows, refereed),
        "robot_seconds": round(sum(row.attempt.robot_seconds for row in rows), 3),
        "wall_seconds": round(sum(row.attempt.wall_seconds for row in rows), 3),
        "interventions": len(session.database.events("intervention")),
        "refusals": len(session.database.events("refusal")),
        "recoveries": len(session.database.events("recovery")),
        "restarts": len(session.database.events("restart")),
        "promotions": len(session.database.events("promotion")),
        "overrides": sum(row.original is not None for row in rows),
        "vlm_spent_usd": round(session.queries.spent_usd(), 4),
        "policies": {
            name: _tally([row for row in rows if row.attempt.demo == name], refereed)
            for name in dict.fromkeys(row.attempt.demo for row in rows if is_learned(row.attempt.demo))
        },
        "tasks": {
            task: _tally([row for row in rows if row.attempt.task == task], refereed) for task in tasks
        },
    }


def _tally(rows: Sequence[Row], refereed: bool) -> dict[str, int]:
    judged = [row for row in rows if row.attempt.result == Result.SUCCESS]
    tally = {
        "attempts": len(rows),
        "judged_successes": len(judged),
        "unknown": sum(row.attempt.result == Result.UNKNOWN for row in rows),
        "aborted": sum(row.attempt.result == Result.ABORTED for row in rows),
    }
    if refereed:
        tally["true_successes"] = sum(row.true_success is True for row in rows)
        tally["false_successes"] = sum(row.true_success is False for row in judged)
        tally["unrefereed"] = sum(row.true_success is None for row in rows)
    return tally

"""One attempt from its first motion to its row."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from play_core.demos.task import Task, Tasks
from play_core.errors import PlayError
from play_core.play.attempt import AWAITED, BUILT_IN, EXPLORED, Attempt, Result, Verdict, blame
from play_core.play.choice import covered_by, in_batches, proven, rank_demos
from play_core.play.clock import Laps
from play_core.play.exploring import WHIMS, Exploring
from play_core.play.performance import Performance
from play_core.play.robot import Arm, Robot
from play_core.policy import VLA
from play_core.sensing import Observation
from play_core.settings import Settings


@dataclass(frozen=True)
class Made:
    """An attempt that is on disk. `after` is the view that it was judged by, if the arm was parked for it."""

    attempt: Attempt
    after: Observation | None


class Trials:
    """Makes attempts, and times each from the end of the one before."""

    def __init__(
        self,
        robot: Robot,
        tasks: Tasks,
        settings: Settings,
        stopping: Callable[[], bool],
        on_status: Callable[[str], None],
    ) -> None:
        self._robot, self._tasks, self._settings = robot, tasks, settings
        self._stopping, self._on_status = stopping, on_status
        self._laps = Laps(robot.clock_lead_s)

    def make(
        self, task: Task, target: str, scene: Observation, history: Sequence[Attempt], policy: str | None
    ) -> Made | list[str]:
        """The attempt or, if the arm did not move, the reason for each demo.

        A learned `policy`, or the VLA, acts alone and has one try, so that the verdict is on it.
        One that an error cuts short is recorded as aborted, and the error goes on.
        """
        robot, settings, name = self._robot, self._settings.play, task.name
        demos = [*task.demos, *proven(task, history)]
        ranked = rank_demos(name, demos, history, settings.exploration, settings.reward_window)
        batches = in_batches([policy] if policy else ranked, settings.top_demos)
        retries = 0 if policy else settings.retries
        acting, whims = robot.policy, []
        rng = np.random.default_rng(int(scene.digest[:8], 16)) if settings.explore and not policy else None
        if policy == VLA and robot.vla:
            acting, whims = robot.vla, [EXPLORED + "by the VLA"]
        elif rng and rng.random() < settings.explore:
            acting = exploring = Exploring(robot.policy, settings.whims, rng)
            retries, whims = 0, [EXPLORED + WHIMS[exploring.whim]]
        attempt_id, number = uuid.uuid4().hex, len(history) + 1

        def on_status(status: str) -> None:
            self._on_status(f"{name}: {status}")

        performance = Performance(
            robot.cameras, robot.arm, acting, name, retries,
            self._stopping, on_status, partial(robot.announcer.option, name),
            covered_by(task, self._tasks, history) if settings.spread and not policy else None,
            robot.recorder.note_motion, None if policy or whims else robot.veto,
        )  # fmt: skip

        def record(verdict: Verdict, end_stamp_s: float) -> Attempt:
            demo = performance.demo or ""
            tries = zip(performance.failed, performance.mishaps, strict=True)
            mishaps = [mishap if own == demo else blame(own) + mishap for own, mishap in tries]
            attempt = Attempt(
                attempt_id, number, name, target, demo, verdict.result, verdict.reason,
                scene.stamp_s, end_stamp_s, *self._laps.lap_s(),
                mishaps=(*whims, *mishaps),
                confidence=float(performance.confidence or 0.0),
                placed=tuple(map(tuple, performance.placed.round(4).tolist())),
            ).judged(verdict, BUILT_IN)  # fmt: skip
            if self._settings.vlm.judge and verdict.result != Result.ABORTED:
                attempt = attempt.judged(AWAITED, "")
            robot.announcer.verdict(attempt)
            robot.recorder.finish(attempt)
            return attempt

        robot.recorder.begin(attempt_id, number, name)
        robot.announcer.snapshot(scene)
        with recorded_if_aborted(robot.arm, scene, lambda: performance.demo is not None, record):
            performance.run(batches, scene, lambda now: robot.planner.plan(name, now).steps[:1] == (name,))
            if performance.demo is None:
                return [f"{name}/{demo}: {reason}" for demo, reason in performance.rejections.items()]
            on_status("judging")
            after = robot.cameras.observe()
            robot.announcer.snapshot(after)
            verdict = robot.judge.judge(name, scene, after)
            end_stamp_s = robot.arm.state().stamp_s
        return Made(record(verdict, end_stamp_s), after if performance.is_parked else None)


@contextmanager
def recorded_if_aborted(
    arm: Arm, scene: Observation, has_moved: Callable[[], bool], record: Callable[[Verdict, float], Attempt]
) -> Iterator[None]:
    """The first error is the one that goes on, even if it has taken the arm or the recorder along."""
    try:
        yield
    except BaseException as error:
        end_stamp_s = scene.stamp_s
        with suppress(PlayError):
            end_stamp_s = arm.state().stamp_s
        with suppress(PlayError):
            if has_moved():
                record(Verdict(Result.ABORTED, str(error) or type(error).__name__), end_stamp_s)
        raise

"""The play loop: aim for the least practised task, plan, try the first step, and record it."""

import math
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from play_core.demos.task import Tasks
from play_core.errors import Interrupted, MotionRefused, MotionStopped, NoFeasibleDemo, PlayError
from play_core.play.attempt import Attempt, Result, Verdict
from play_core.play.choice import draw_targets, rank_demos
from play_core.play.performance import Performance
from play_core.play.robot import Robot
from play_core.sensing import Observation
from play_core.settings import PlaySettings

_STILL_RAD = 0.01


class Player:
    """Plays on from `history`, the session's attempts so far.

    `stopping` is polled, also while the arm moves. `on_status` gets a few words on what is happening.
    """

    def __init__(
        self,
        robot: Robot,
        tasks: Tasks,
        settings: PlaySettings,
        history: Sequence[Attempt],
        seed: int,
        stopping: Callable[[], bool],
        on_status: Callable[[str], None],
    ) -> None:
        self._robot = robot
        self._tasks = tasks
        self._settings = settings
        self._history = list(history)
        self._seed = seed
        self._stopping = stopping
        self._on_status = on_status
        self._last_view: Observation | None = None
        self._lap_start = self._clocks_s()

    def play(self, attempts: int | None, hours: float | None) -> Iterator[Attempt]:
        """Yield each attempt once it is on disk, until the session holds `attempts` or `hours` have passed.

        Raises NoFeasibleDemo when nothing can be tried, and Interrupted once `stopping`. An attempt that
        an error cuts short is recorded as aborted.
        """
        end_s = time.monotonic() + (hours or math.inf) * 3600
        while len(self._history) < (attempts or math.inf) and time.monotonic() < end_s:
            yield self._attempt_something()

    def _attempt_something(self) -> Attempt:
        # Seeded by the attempt's number, so that a resumed session does not repeat its first draws.
        rng = np.random.default_rng([self._seed, len(self._history)])
        for _ in range(self._settings.looks):
            scene = self._look_from_home()
            reasons: dict[str, list[str]] = {}
            for target in draw_targets(
                list(self._tasks), self._history, self._settings.task_temperature, rng
            ):
                self._on_status(f"planning for {target}")
                plan = self._robot.planner.plan(target, scene)
                if not plan.steps:
                    reasons[target] = [f"{target}: {plan.reason}"]
                elif (task := plan.steps[0]) not in reasons:
                    outcome = self._attempt(task, target, scene)
                    if isinstance(outcome, Attempt):
                        return outcome
                    reasons[task] = outcome
                    self._robot.recorder.note("refusal", "\n".join(outcome))
        lines = [line for task in self._tasks for line in reasons.get(task, ())]
        error = NoFeasibleDemo("\n  ".join(["no task can be tried; put the scene right and resume", *lines]))
        self._robot.recorder.note("intervention", str(error))
        raise error

    def _look_from_home(self) -> Observation:
        """A view with the arm parked, which the gate has too."""
        arm, scene = self._robot.arm, self._last_view
        self._last_view = None
        problem = ""
        for _ in range(self._settings.looks + 1):
            if self._stopping():
                raise Interrupted
            state = arm.state()
            if scene is None or state.stamp_s - scene.stamp_s > self._settings.snapshot_age_s:
                self._on_status("looking")
                scene = self._robot.cameras.observe()
            arm.set_scene(scene)
            try:
                arm.park(self._stopping)
                if np.abs(arm.state().positions_rad - state.positions_rad).max() < _STILL_RAD:
                    return scene
            except (MotionRefused, MotionStopped) as error:
                problem = f": {error}"
            scene = None
        message = f"the arm cannot park{problem}; free it and resume"
        self._robot.recorder.note("intervention", message)
        raise PlayError(message)

    def _attempt(self, task: str, target: str, scene: Observation) -> Attempt | list[str]:
        """The recorded attempt or, if the arm did not move, the reason for each demo."""
        robot, settings = self._robot, self._settings
        ranked = rank_demos(
            task, self._tasks[task].demos, self._history, settings.exploration, settings.reward_window
        )
        batches = [
            ranked[first : first + settings.top_demos] for first in range(0, len(ranked), settings.top_demos)
        ]
        attempt_id, number = uuid.uuid4().hex, len(self._history) + 1

        def on_status(status: str) -> None:
            self._on_status(f"{task}: {status}")

        performance = Performance(
            robot.cameras, robot.arm, robot.policy, task, settings.retries,
            self._stopping, on_status, robot.announcer.option,
        )  # fmt: skip

        def record(demo: str, verdict: Verdict, end_stamp_s: float) -> Attempt:
            robot_s, wall_s = self._lap_s()
            attempt = Attempt(
                attempt_id, number, task, target, demo, verdict.result, verdict.reason,
                scene.stamp_s, end_stamp_s, robot_s, wall_s,
            )  # fmt: skip
            robot.announcer.verdict(attempt)
            robot.recorder.finish(attempt)
            self._history.append(attempt)
            return attempt

        robot.recorder.begin(attempt_id, number, task)
        robot.announcer.snapshot(scene)
        try:
            performance.run(batches, scene, lambda now: robot.planner.plan(task, now).steps[:1] == (task,))
            if performance.demo is None:
                return [f"{task}/{demo}: {reason}" for demo, reason in performance.rejections.items()]
            on_status("judging")
            after = robot.cameras.observe()
            robot.announcer.snapshot(after)
            verdict = robot.judge.judge(task, scene, after)
            end_stamp_s = robot.arm.state().stamp_s
        except BaseException as error:
            # The first error is the one to report, even if it has taken the arm or the recorder along.
            end_stamp_s = scene.stamp_s
            with suppress(PlayError):
                end_stamp_s = robot.arm.state().stamp_s
            with suppress(PlayError):
                if performance.demo is not None:
                    reason = str(error) or type(error).__name__
                    record(performance.demo, Verdict(Result.ABORTED, reason), end_stamp_s)
            raise
        self._last_view = after if performance.is_parked else None
        reason = "; ".join([verdict.reason, *performance.mishaps])
        return record(performance.demo, Verdict(verdict.result, reason), end_stamp_s)

    def _clocks_s(self) -> tuple[float, float]:
        wall_s = time.monotonic()
        return wall_s + self._robot.clock_lead_s(), wall_s

    def _lap_s(self) -> tuple[float, float]:
        """Robot time and wall time since the last call."""
        (robot_start_s, wall_start_s), self._lap_start = self._lap_start, self._clocks_s()
        return self._lap_start[0] - robot_start_s, self._lap_start[1] - wall_start_s

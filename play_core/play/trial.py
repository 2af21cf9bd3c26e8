"""One try at one task: find a motion that the gate accepts, run it, park, and ask the judge."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from play_core.errors import Halted, Interrupted, MotionRefused, MotionStopped
from play_core.play.attempt import Verdict
from play_core.play.robot import Robot
from play_core.policy import Option
from play_core.sensing import Observation

# A policy that is never done must not keep the arm for ever.
_MOST_CHUNKS = 1000


class Trial:
    """Its attributes say how far it got, even when `run` raises.

    Attributes:
        demo: What the motion came from; None until the arm has begun to move.
        rejections: For each demo that gave no motion, the reason.
        after: The judge's view, if the arm was parked for it.
    """

    def __init__(self, robot: Robot, task: str, before: Observation, stopping: Callable[[], bool]) -> None:
        self._robot = robot
        self._task = task
        self._before = before
        self._stopping = stopping
        self.demo: str | None = None
        self.rejections: dict[str, str] = {}
        self.after: Observation | None = None

    def run(self, batches: Iterable[Sequence[str]], on_status: Callable[[str], None]) -> Verdict | None:
        """Draw on one batch of demos after another. None if no demo gave a motion."""
        robot, mishap = self._robot, ""
        try:
            for demos in batches:
                self._act(demos, on_status)
                if self.demo is not None:
                    break
            else:
                return None
        except MotionStopped as error:
            mishap = f"; the motion ended early: {error}"
            # What stopped the arm may have moved, or have been missing from the first view.
            self._check_stop()
            robot.arm.set_scene(robot.cameras.observe())

        # An arm that cannot park is dealt with before the next trial. This one is judged as things stand.
        is_parked = False
        self._check_stop()
        with suppress(MotionRefused, MotionStopped):
            robot.arm.park(self._stopping)
            is_parked = True
        self._check_stop()
        on_status("judging")
        after = robot.cameras.observe()
        robot.announcer.snapshot(after)
        verdict = robot.judge.judge(self._task, self._before, after)
        self.after = after if is_parked else None
        return Verdict(verdict.result, verdict.reason + mishap)

    def _act(self, demos: Sequence[str], on_status: Callable[[str], None]) -> None:
        robot, scene = self._robot, self._before
        for _ in range(_MOST_CHUNKS):
            self._check_stop()
            on_status("matching")
            proposal = robot.policy.propose(self._task, demos, scene, robot.arm.state().base_from_tcp)
            self.rejections |= proposal.rejections
            if not any(self._execute(option, on_status) for option in proposal.options) or proposal.done:
                return
            scene = robot.cameras.observe()
            robot.arm.set_scene(scene)

    def _execute(self, option: Option, on_status: Callable[[str], None]) -> bool:
        """Whether the gate accepted it."""
        self._check_stop()
        stamp_s, earlier_demo, announced = self._robot.arm.state().stamp_s, self.demo, False

        def on_progress(share: float) -> None:
            nonlocal announced
            if not announced:
                self._robot.announcer.option(option, stamp_s)
                on_status(f"moving, from {option.demo}")
                announced = True

        # Set first, since whatever else ends this call may have left the arm moved.
        self.demo = option.demo
        try:
            self._robot.arm.execute(option.chunk, self._stopping, on_progress)
        except MotionRefused as error:
            self.demo = earlier_demo
            self.rejections.setdefault(option.demo, f"the gate refused it: {error}")
            return False
        except Halted:
            if not announced:
                self.demo = earlier_demo
            raise
        return True

    def _check_stop(self) -> None:
        if self._stopping():
            raise Interrupted

"""Runs a policy on an arm in closed loop: move, look, go on, and after a setback begin again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from play_core.errors import Halted, Interrupted, MotionCancelled, MotionRefused, MotionStopped
from play_core.geometry.poses import Array
from play_core.motion.drive import TOO_LATE
from play_core.play.helm import Helm
from play_core.play.robot import Arm, Veto
from play_core.policy import Option, Policy, Proposal, Steering
from play_core.sensing import Cameras, Observation

# A policy that is never done must not keep the arm for ever.
_MOST_CHUNKS = 1000
# A policy offers only its best demos. If the gate refuses those, others of the batch get their turn.
_MOST_REFUSED = 10


class Performance:
    """One go at one task. Its attributes say how far it got, even when `run` raises.

    `on_option` hears of each motion, with the arm's stamp at its start, once the arm has begun it.
    `before_moving` hears the demo's name before the first is sent.
    `covered` is as `Policy.propose` takes it.
    `veto` is asked about each try's plan, once the gate has passed it.

    Attributes:
        demo: What the latest motion came from; None until the arm has begun to move.
        confidence: The policy's, in its first motion.
        placed: The latest motion's.
        rejections: For each demo that gave no motion, the reason.
        mishaps: What ended each try that went wrong, and `failed` the demo that it came from.
        is_parked: Whether the arm got home afterwards.
    """

    def __init__(
        self,
        cameras: Cameras,
        arm: Arm,
        policy: Policy,
        task: str,
        retries: int,
        stopping: Callable[[], bool] = lambda: False,
        on_status: Callable[[str], None] = lambda text: None,
        on_option: Callable[[Option, float], None] = lambda option, stamp_s: None,
        covered: Array | None = None,
        before_moving: Callable[[str], None] = lambda demo: None,
        veto: Veto | None = None,
    ) -> None:
        self._before_moving, self._veto = before_moving, veto
        self._cameras, self._arm, self._policy = cameras, arm, policy
        self._task, self._retries, self._covered = task, retries, covered
        self._stopping, self._on_status, self._on_option = stopping, on_status, on_option
        self.demo: str | None = None
        self.confidence: float | None = None
        self.placed: Array = np.empty((0, 3))
        self.rejections: dict[str, str] = {}
        self.mishaps: list[str] = []
        self.failed: list[str] = []
        self.is_parked = False

    def run(
        self,
        batches: Sequence[Sequence[str]],
        scene: Observation,
        may_retry: Callable[[Observation], bool] = lambda scene: True,
    ) -> None:
        """Draw on one batch of demos after another. The arm is at home, and the gate has the scene.

        After a mishap, `may_retry` says whether the task is still to be done, and can be, in a new scene.
        """
        stops = 0
        for tries_left in range(self._retries, -1, -1):
            try:
                mishap = self._try(_last_resort(batches, set(self.failed)), scene)
            except MotionStopped as error:
                mishap, stops = f"the motion ended early: {error}", stops + 1
            if self.demo is None:
                return
            if mishap:
                self.mishaps.append(mishap)
                self.failed.append(self.demo)
            self._park(needs_view=bool(mishap))
            # Whatever has stopped the arm twice is not run into a third time.
            if not (mishap and self.is_parked and tries_left) or stops > 1:
                return
            if not may_retry(scene := self._look()):
                return
            self._arm.set_scene(scene)

    def _try(self, batches: Sequence[Sequence[str]], scene: Observation) -> str:
        """What went wrong once the arm had begun to move, if anything."""
        self._check_stop()
        self._on_status("matching")
        start, was_offered = self._arm.state().base_from_tcp, False
        # If the gate refuses every new spot, the demos' own may still do.
        for covered in (None,) if self._covered is None else (self._covered, None):
            for proposal in proposals(self._policy, self._task, batches, scene, start, covered):
                self.rejections |= proposal.rejections
                was_offered |= bool(proposal.options)
                if ran := self._start_one(proposal, is_new=True, first_view=scene):
                    return self._carry_on(ran)
                self._check_stop()
            if not was_offered:
                break
        return ""

    def _carry_on(self, ran: Helm) -> str:
        for _ in range(_MOST_CHUNKS):
            if ran.setback or (ran.option.pause is None and not ran.brakes_for):
                return ran.setback
            scene = self._look()
            proposal = self._policy.proceed(ran.taken, scene, self._arm.state())
            if proposal.setback:
                return proposal.setback
            # The view from home hides less than this one, so the gate keeps it for as long as it serves.
            accepted = None if proposal.change else self._start_one(proposal, is_new=False)
            if accepted is None:
                self._on_status(proposal.change or "looking for another way")
                self._arm.set_scene(scene)
                accepted = self._start_one(proposal, is_new=True)
            if accepted is None:
                return self.rejections.get(self.demo or "", "the policy had no motion to go on with")
            ran = accepted
        return "the policy did not finish"

    def _start_one(
        self, proposal: Proposal, is_new: bool, first_view: Observation | None = None
    ) -> Helm | None:
        """Run the first option that the gate accepts, to its pause. A new plan is checked to its end."""
        refusals, vetoed = dict[str, str](), set[str]()
        veto = partial(self._veto, self._task, first_view) if self._veto and first_view else None
        for number, option in enumerate(proposal.options):
            self._check_stop()
            # A veto takes a second or so, and a demo's other options are much alike.
            if option.demo in vetoed:
                continue
            try:
                if veto or (is_new and option.pause not in (None, len(option.chunk.times_s) - 1)):
                    self._arm.check(option.chunk)
                if veto and (doubt := veto(option.chunk)):
                    refusals[option.demo] = self.rejections[option.demo] = doubt
                    vetoed.add(option.demo)
                    continue
                self._execute(helm := Helm(option, number))
            except MotionRefused as error:
                refusals.setdefault(option.demo, f"the gate refused it: {error}")
                self.rejections |= refusals
            else:
                return helm
        return None

    def _execute(self, helm: Helm) -> None:
        option = helm.option
        stamp_s, earlier, announced = self._arm.state().stamp_s, (self.demo, self.confidence), False

        def on_progress(share: float) -> None:
            nonlocal announced
            if not announced:
                self._on_option(option, stamp_s)
                self._on_status(f"moving, from {option.demo}")
                announced = True
            if option.is_steered and isinstance(self._policy, Steering):
                helm.steer(self._policy, self._arm, self._on_option)

        def cancelled() -> bool:
            return bool(helm.brakes_for) or self._stopping()

        if self.demo is None:
            self._before_moving(option.demo)
        # Set first, since whatever else ends this call may have left the arm moved.
        self.demo = option.demo
        self.confidence = option.confidence if self.confidence is None else self.confidence
        try:
            self._arm.execute(option.chunk.until(option.pause), cancelled, on_progress, option.is_steered)
        except (MotionRefused, Halted) as error:
            if isinstance(error, MotionRefused) or not announced:
                self.demo, self.confidence = earlier
            raise
        except MotionStopped as error:
            if option.is_steered and str(error) == TOO_LATE:
                helm.brakes_for = TOO_LATE
            elif not (helm.brakes_for and isinstance(error, MotionCancelled)):
                raise
            self._on_status(f"braked, since {helm.brakes_for}")
        self.placed = option.placed

    def _park(self, needs_view: bool) -> None:
        """An arm that cannot park is dealt with before the next attempt."""
        self._check_stop()
        if needs_view:
            # What went wrong may have moved something, or have been missing from the first view.
            self._arm.set_scene(self._look())
        self.is_parked = False
        self._on_status("parking")
        with suppress(MotionRefused, MotionStopped):
            self._arm.park(self._stopping)
            self.is_parked = True
        self._check_stop()

    def _look(self) -> Observation:
        self._check_stop()
        self._on_status("looking")
        return self._cameras.observe()

    def _check_stop(self) -> None:
        if self._stopping():
            raise Interrupted


def proposals(
    policy: Policy,
    task: str,
    batches: Iterable[Sequence[str]],
    scene: Observation,
    start: Array,
    covered: Array | None = None,
) -> Iterator[Proposal]:
    """One after another, each from demos that have not yet given an option."""
    for batch in batches:
        demos = list(batch)
        while demos and len(batch) - len(demos) < _MOST_REFUSED:
            yield (proposal := policy.propose(task, demos, scene, start, covered))
            offered = {option.demo for option in proposal.options}
            if offered.isdisjoint(demos):
                break
            demos = [demo for demo in demos if demo not in offered]


def _last_resort(batches: Sequence[Sequence[str]], failed: set[str]) -> list[list[str]]:
    """The batches, with the demos that have gone wrong moved to one at the end."""
    kept = [[demo for demo in batch if demo not in failed] for batch in batches]
    return [batch for batch in (*kept, sorted(failed)) if batch]

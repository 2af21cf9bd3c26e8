"""The course of teaching: views, a take, views, a review, and again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from play_cli.keys import ENTER, EndOfInput
from play_cli.teach.person import Person
from play_cli.teach.stage import Stage
from play_cli.teach.take import Take
from play_core.checks.fingertips import fingertip_fault
from play_core.demos.contacts import contacts_of
from play_core.demos.demo import Demo
from play_core.demos.task import Task, TaskFile
from play_core.drawing import draw_path
from play_core.errors import PlayError
from play_core.geometry.poses import Array
from play_core.motion.settings import SafetySettings
from play_core.perception.settings import PerceptionSettings
from play_core.policy import Option, Policy, Proposal
from play_core.sensing import Observation
from play_core.teaching.descriptions import in_words
from play_core.teaching.draft import REPLAY, WAYPOINTS, Draft
from play_core.teaching.replay import gate_fault
from play_core.teaching.teleoperation import Teleoperation
from play_core.teaching.tidying import UnusableRecording, tidied
from play_nodes.terminal import say

if TYPE_CHECKING:
    from play_nodes.outside.rig import RealRig


@dataclass(eq=False)
class Lesson:
    real: "RealRig"
    safety: SafetySettings
    perception: PerceptionSettings
    teleoperation: Teleoperation
    max_gap_s: float
    task: TaskFile
    draft: Draft
    person: Person

    def __post_init__(self) -> None:
        self._stage = Stage(self.real, self.safety, self.perception.reach_m, self.person)
        self._has_kept = False

    def run(self) -> None:
        """Until the person quits. Whatever else ends it leaves a finished recording in the draft."""
        if self.draft.is_recorded:
            question = "The last recording of this task was neither kept nor dropped."
            if not self.draft.has_final_views:
                question += " It can be finished only if the scene is still as it left it."
            if self.person.choose(question, {"f": "finish it", "d": "drop it"}) == "d":
                self.draft.discard()
            elif not self._teach(self._review):
                return
        while self._is_set_up() and self._teach(self._record):
            pass

    def _is_set_up(self) -> bool:
        needs = f", with {in_words(self.task.needs)}," if self.task.needs else ""
        question = f"\nSet the scene{needs} and stand clear."
        try:
            return self.person.choose(question, {ENTER: "record a demo", "q": "quit"}) == ENTER
        except EndOfInput:
            if self._has_kept:
                return False
            raise

    def _teach(self, step: Callable[[], bool]) -> bool:
        """Whether to go on."""
        try:
            return step()
        except UnusableRecording as error:
            self.draft.discard()
            say(f"That is no demo: {error}.")
            return True

    def _record(self) -> bool:
        first = self._stage.views("first")
        was_parked = self._stage.is_parked
        if not first.has_depth:
            say("Note: no camera gives depth, which play needs.")
        self.draft.begin(self.task, first)
        take = Take(self.real, self.teleoperation, self.safety.grasp_force_n, self.max_gap_s, self.person)
        take.record(self.draft.save_recording)
        return self._review(was_parked=was_parked)

    def _review(self, *, was_parked: bool = False) -> bool:
        recorded, kinematics = self.draft.recording(), self.real.kinematics
        home = kinematics.tcp_pose(kinematics.home_rad)
        demo = self.draft.save_trajectory(tidied(recorded, home, self.safety.empty_width_m))
        grasps = (len(demo.waypoints) + 1) // 2
        say(
            f"Recorded {recorded.times_s[-1]:.0f} s with {grasps} grasp{'s' * (grasps != 1)}; "
            f"without its pauses, from home to home, the demo takes {demo.trajectory.times_s[-1]:.0f} s."
        )
        poses, contacts = demo.trajectory.base_from_tcp, contacts_of(demo.waypoints, demo.visits)
        picture = draw_path(demo.first(), poses, poses[[contact.first for contact in contacts]])
        self.person.show("waypoints", self.draft.save_picture(WAYPOINTS, picture))

        if fault := fingertip_fault(demo):
            question = (
                f"Play would refuse this demo: {fault}.\nSince the arm itself was measured, run `doctor`: "
                "the robot's tcp_frame or a camera's calibration may be wrong."
            )
            return self._redo_or_quit(self.person.choose(question, {"r": "redo it", "q": "quit"}))
        doubts = self._doubts(demo, was_parked=was_parked)
        for doubt in doubts:
            say(f"Note: {doubt}.")

        if not self.draft.has_final_views:
            question = "Leave the objects as they are, and stand clear."
            if self.person.choose(question, {ENTER: "take the final views", "r": "redo it"}) == "r":
                return self._redo_or_quit("r")
            self.draft.save_final_views(self._stage.views("final"))
        choices = {"k": "keep it", "r": "redo it", "p": "replay it slowly", "q": "quit, and decide later"}
        while (key := self.person.choose("The demo is complete.", choices)) == "p":
            self._replay(demo)
        if key != "k":
            return self._redo_or_quit(key)
        print(f"kept: {self.draft.keep()}", flush=True)
        self._has_kept = True
        return True

    def _redo_or_quit(self, key: str) -> bool:
        if key == "r":
            self.draft.discard()
        return key == "r"

    def _doubts(self, demo: Demo, *, was_parked: bool) -> list[str]:
        doubts = []
        moves, changes = len(demo.waypoints) // 2, len(set(self.task.gives) - set(self.task.needs))
        if demo.waypoints[-1].is_grasp:
            doubts.append("it ends holding something, and play learns where a thing goes from its release")
        elif moves < changes:
            doubts.append(f"the task moves {changes} objects, and this demo {moves}")
        if was_parked and (fault := gate_fault(demo, self.real.kinematics, self.safety)):
            doubts.append(f"the safety gate would refuse it as shown: {fault}")
        return doubts

    def _replay(self, demo: Demo) -> None:
        name = self.draft.task_folder.name
        try:
            policy = self._policy(name, demo)
        except PlayError as error:
            say(f"There can be no replay: {error}.")
            return

        def propose(scene: Observation, start: Array) -> Proposal:
            return policy.propose(name, [demo.name], scene, start)

        def show(scene: Observation, option: Option) -> None:
            picture = draw_path(scene, option.chunk.base_from_tcp, option.waypoints)
            print(f"replay: {self.draft.save_picture(REPLAY, picture)}", flush=True)

        self._stage.replay(propose, show)

    def _policy(self, name: str, demo: Demo) -> Policy:
        """Play's own, since nobody puts a scene back to the millimetre. Loaded before any enable."""
        say("Studying the demo.")
        from play_core.perception.perceiver import Perceiver
        from play_core.warping.policy import WarpPolicy

        task = self.task
        tasks = {name: Task(name, task.instruction, task.needs, task.gives, {demo.name: demo})}
        perceiver = Perceiver(tasks, self.perception)
        for unlearnt in perceiver.vocabulary.unlearnt:
            if any(unlearnt in fact for fact in task.gives):
                say(f"Note: this demo's views do not show what {unlearnt} is.")
        return WarpPolicy(tasks, perceiver, self.perception.recipe)

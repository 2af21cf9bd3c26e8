"""Runs `import`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from play_cli.hints import hints_of
from play_core.demos.demo import Demo
from play_core.demos.task import TASK_FILE, write_task
from play_core.demos.waypoints import find_waypoints
from play_core.errors import BadInput
from play_core.importing.recording import Recording, Shots, Source, Tool
from play_core.importing.sources import find_sources
from play_core.importing.writing import calibrated, folder_name, lacking, write_recording
from play_core.teaching.descriptions import check_task_name, parse_facts
from play_nodes.stopping import StopRequest
from play_nodes.terminal import say

# What is missing from a folder's first episodes is missing from the rest, which may be thousands.
_MOST_ERRORS = 5


def run(options: argparse.Namespace) -> int:
    # So that SIGTERM and a hang-up clear up as Ctrl-C does.
    StopRequest()
    hints = hints_of(options)
    importer = _Importer(options, hints.tool)
    found = [(path, find_sources(path, hints)) for path in options.sources]
    errors = [error for path, sources in found for error in importer.take_all(path, sources)]
    for text in [*sorted(importer.advice), *errors[1:]]:
        say(text)
    if options.json:
        print(json.dumps({"demos": importer.demos, "passed_over": importer.passed_over, "errors": errors}))
    if errors or not importer.demos:
        raise BadInput(errors[0] if errors else f"{options.sources[0]}: holds no episode that makes a demo")
    return 0


class _Importer:
    def __init__(self, options: argparse.Namespace, tool: Tool | None) -> None:
        if options.task is not None:
            check_task_name(options.task)
        if (options.out / TASK_FILE).exists() or options.out.is_file():
            raise BadInput(
                f"--out: {options.out} is no folder of tasks; give the folder above it, and --task"
            )
        self._options = options
        self._names = dict(one.partition("=")[::2] for one in options.camera)
        if not all(new and new == folder_name(new) for new in self._names.values()):
            raise BadInput("--camera: give OLD=NEW, with letters, digits, - and _ in NEW")
        self._needs, self._gives = (
            None if text is None else tuple(parse_facts(text, flag))
            for flag, text in (("--needs", options.needs), ("--gives", options.gives))
        )
        self.demos: list[dict[str, Any]] = []
        self.passed_over: dict[str, str] = {}
        self.advice: set[str] = set()
        self._tool = tool
        self._origins: dict[Path, str] = {}

    def take_all(self, path: Path, sources: Sequence[Source]) -> list[str]:
        """Returns the errors."""
        errors: list[str] = []
        for count, source in enumerate(sources, 1):
            try:
                self._take(source)
            except BadInput as error:
                errors.append(str(error))
            if len(errors) == count == _MOST_ERRORS < len(sources):
                left = f"the other {len(sources) - count} were not tried, from {sources[count].name} on"
                return [*errors, f"{path}: its first {count} recordings failed, so {left}"]
        return errors

    def _take(self, source: Source) -> None:
        options, recording = self._options, source.read()
        demo = Demo(Path(), recording.trajectory, find_waypoints(recording.trajectory))
        if why := _unfit(recording, demo, options.failures):
            self.passed_over[source.name] = why
            say(f"{source.name}: is passed over, since {why}")
            return
        if not (shots := calibrated(recording, options.calibration, self._names))[0]:
            raise BadInput(f"{source.name}: has no camera images, and a demo needs them")
        if (missing := lacking(shots[0])) and not options.uncalibrated:
            raise BadInput(
                f"{source.name}: lacks the cameras' calibration; give --calibration, a folder that holds "
                f"{', and '.join(missing)}; or give --uncalibrated, and complete them later"
            )
        name = options.task or folder_name(recording.task or recording.instruction.lower()) or "imported"
        task = options.out / name
        folder, is_new = write_recording(task / "demos", folder_name(source.name) or "demo", recording, shots)
        self._describe(task, recording)
        if recording.task and self._origins.setdefault(task, recording.task) != recording.task:
            self.advice.add(f"{task}: now mixes attempts at several tasks; without --task they stay apart.")
        self._advise(recording, shots[0])
        self._report(folder, is_new, demo)

    def _advise(self, recording: Recording, shots: Shots) -> None:
        if missing := lacking(shots):
            self.advice.add(
                f"Each demo, and its final/, still needs {', and '.join(missing)}; see --calibration."
            )
        if all(shot.depth_m is None for shot in shots.values()):
            self.advice.add("Demos without depth serve `warp`. Play needs depth in one demo of each task.")
        if (length_m := recording.tool.length_m) and self._tool is None:
            self.advice.add(f"The fingertips are taken to be {length_m:g} m from the flange; see --tool.")
        if self._tool is not None and recording.tool != self._tool:
            self.advice.add("--tool is not applied to play's own recordings, which are of the fingertips.")

    def _report(self, folder: Path, is_new: bool, demo: Demo) -> None:
        times_s = demo.trajectory.times_s.round(2)
        found = [("grasp" if one.is_grasp else "release", times_s[one.index]) for one in demo.waypoints]
        self.demos.append({"folder": str(folder), "is_new": is_new, "waypoints": found})
        if not self._options.json:
            listed = ", ".join(f"{kind} at {time_s:.1f} s" for kind, time_s in found) or "no grasp"
            print(f"{folder}: {listed}{'' if is_new else ' (there already)'}")

    def _describe(self, folder: Path, recording: Recording) -> None:
        """A task's file is never overwritten, and is written only when it can be whole."""
        if (folder / TASK_FILE).exists():
            return
        instruction = self._options.instruction or recording.instruction
        needs = recording.needs if self._needs is None else self._needs
        gives = self._gives or recording.gives
        if instruction and needs is not None and gives:
            write_task(folder, instruction, needs, gives)
            return
        given = {"--instruction": instruction, "--needs": needs is not None, "--gives": gives}
        flags = " and ".join(flag for flag, is_given in given.items() if not is_given)
        self.advice.add(f"{folder}: for play, write its {TASK_FILE}, or run this again with {flags}.")


def _unfit(recording: Recording, demo: Demo, takes_failures: bool) -> str:
    if recording.has_failed and not takes_failures:
        return "it is not labelled as a success; --failures takes it"
    return "" if demo.waypoints or demo.visits else "its gripper never closes, and its hand visits nothing"

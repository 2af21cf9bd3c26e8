"""Checks of the tasks and their demos, which need no device."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from play_cli.doctor.findings import CannotCheck, Finding, failed, not_checked, ok, warning
from play_core.checks.fingertips import fingertip_fault
from play_core.checks.reach import reach_fault
from play_core.checks.resets import one_way_tasks
from play_core.demos.task import Task, check_views, read_task, task_folders
from play_core.errors import BadInput
from play_core.facts import Step
from play_core.motion.gate import Gate


class TaskChecks:
    """Of the tasks in `folder`. Without one, only what a simulated scene's tasks need and give is known."""

    def __init__(self, folder: Path | None, scripted: Mapping[str, Step]) -> None:
        self._folders = task_folders(folder) if folder else []
        self._scripted = scripted

    @cached_property
    def _read(self) -> tuple[dict[str, Task], dict[str, str]]:
        tasks, faults = {}, {}
        for folder in self._folders:
            try:
                tasks[folder.name] = read_task(folder)
            except BadInput as error:
                faults[folder.name] = str(error)
        return tasks, faults

    def _tasks(self) -> dict[str, Task]:
        if not self._folders:
            raise CannotCheck("give --tasks DIR")
        if not self._read[0]:
            raise CannotCheck("no task can be read")
        return self._read[0]

    def files(self) -> Iterator[Finding]:
        yield from (failed(fault, name) for name, fault in self._read[1].items())
        if self._read[0] or not self._folders:
            for name, task in self._tasks().items():
                try:
                    check_views({name: task})
                except BadInput as error:
                    yield failed(str(error), name)
                else:
                    yield ok(f"{_demos(len(task.demos))}, with first and final views", name)

    def resets(self) -> Iterator[Finding]:
        if self._read[1]:
            raise CannotCheck(f"{', '.join(self._read[1])} cannot be read")
        tasks = self._scripted if self._scripted and not self._folders else self._tasks()
        found = one_way_tasks(tasks)
        yield from ((failed if one.task in one.lost else warning)(one.advice, one.task) for one in found)
        if not found:
            yield ok(f"after any of the {len(tasks)} tasks, each can start again")

    def fingertips(self) -> Iterator[Finding]:
        for name, task in self._tasks().items():
            try:
                faults = {key: fault for key, demo in task.demos.items() if (fault := fingertip_fault(demo))}
                has_depth = any(demo.first().has_depth for demo in task.demos.values())
            except BadInput:
                yield not_checked("its views cannot be read", name)
                continue
            if faults:
                yield failed(_first_of(faults), name)
            else:
                yield ok("no grasp closes on air", name) if has_depth else not_checked("no depth", name)

    def reach(self, gate: Gate) -> Iterator[Finding]:
        """A task fails only if it has no demo left, since play passes over one that the gate refuses."""
        for name, task in self._tasks().items():
            faults = {key: fault for key, demo in task.demos.items() if (fault := reach_fault(demo, gate))}
            if not faults:
                yield ok(f"the gate accepts {_demos(len(task.demos))}", name)
                continue
            verdict = failed if len(faults) == len(task.demos) else warning
            fix = "teach it again well within the arm's reach, or correct the rig's `robot` or `safety`"
            yield verdict(f"{_first_of(faults)}; {fix}", name)


def _demos(count: int) -> str:
    return f"{count} demo{'s' * (count != 1)}"


def _first_of(faults: Mapping[str, str]) -> str:
    first, *others = faults
    return first + (f" (likewise {', '.join(others)})" if others else "") + f": {faults[first]}"

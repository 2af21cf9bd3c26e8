"""Which checks a rig gets, in what order, and how their findings are shown."""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.text import Text

from play_cli.doctor import install
from play_cli.doctor.findings import Check, Finding, Status
from play_cli.doctor.real_rig import real_rig_checks
from play_cli.doctor.runner import run_checks
from play_cli.doctor.simulator import simulator_checks
from play_cli.doctor.tasks import TaskChecks
from play_core.motion.gate import Gate
from play_core.settings import load_settings
from play_nodes.terminal import command_name
from play_rigs.kinematics import UrdfKinematics
from play_rigs.rig_file import SimulatedRigFile, load_rig
from play_rigs.robot import load_robot
from play_rigs.scene import load_scene

_FORMAT_VERSION = 1
_STYLES = {Status.OK: "green", Status.WARNING: "yellow", Status.FAILED: "bold red", Status.NOT_CHECKED: "dim"}
_TASK_DEADLINE_S = 600.0


def examine(rig_name: str, tasks_folder: Path | None, config: Path | None, as_json: bool) -> int:
    """Raises BadInput only if an argument, or the robot or scene that the rig names, is of no use at all."""
    rig, settings = load_rig(rig_name), load_settings(config)
    robot = load_robot(rig.robot)
    kinematics, opened = UrdfKinematics(robot), ExitStack()
    if isinstance(rig, SimulatedRigFile):
        scene = load_scene(rig.scene)
        tasks = TaskChecks(tasks_folder, scene.tasks)
        rig_checks = simulator_checks(rig, scene, robot, kinematics)
    else:
        tasks = TaskChecks(tasks_folder, {})
        rig_checks = real_rig_checks(rig, rig_name, robot, kinematics, opened)
    checks = [
        Check("ros", install.ros, if_stuck=install.REINSTALL),
        Check("interfaces", install.interfaces, after=("ros",), if_stuck=install.REINSTALL),
        Check("backbone", partial(install.backbone, settings.perception)),
        Check("disk", partial(install.disk, Path.cwd())),
        *rig_checks,
        Check("tasks", tasks.files, _TASK_DEADLINE_S),
        Check("resets", tasks.resets),
        Check("demo fingertips", tasks.fingertips, _TASK_DEADLINE_S),
        Check("reach", partial(tasks.reach, Gate(kinematics, rig.safety)), _TASK_DEADLINE_S),
    ]
    return show(run_checks(checks, opened.close), as_json)


def show(findings: Iterable[tuple[str, Finding]], as_json: bool) -> int:
    """Print each finding as it comes, and then their counts. Gives the exit code."""
    console, rows = Console(highlight=False, soft_wrap=True), []
    for check, finding in findings:
        message = " ".join(finding.message.split()).replace("`robot-play ", f"`{command_name()} ")
        rows.append(
            {"check": check, "subject": finding.subject, "status": finding.status, "message": message}
        )
        title = f"{check}, {finding.subject}" if finding.subject else check
        console.print(
            Text.assemble((f"{finding.status:<13}", _STYLES[finding.status]), f"{title}: {message}")
        )
    counts = Counter(row["status"] for row in rows)
    console.print(Text(", ".join(f"{status}: {counts[status]}" for status in Status).capitalize() + "."))
    if as_json:
        totals = {status.name.lower(): counts[status] for status in Status}
        print(json.dumps({"format_version": _FORMAT_VERSION, **totals, "checks": rows}))
    return int(counts[Status.FAILED] > 0)

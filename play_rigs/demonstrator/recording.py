"""Records a scene's scripted demos into the cache, once, in the format in which users bring theirs."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path

from play_core.demos.task import write_task
from play_core.errors import BadInput, PlayError
from play_core.motion.settings import SafetySettings
from play_core.resources import cache_dir
from play_rigs.assets.cache import cached_folder, digest_of
from play_rigs.robot import Robot
from play_rigs.scene import Scene
from play_rigs.workers import core_count, worker_pool

_VERSION = 1
"""Raise it with any change to the script, the assets or the rig that should record the demos again."""
_MAX_WORKERS = 4
_DEADLINE_S_PER_DEMO = 300


def scripted_tasks(
    scene: Scene,
    robot: Robot,
    safety: SafetySettings,
    on_progress: Callable[[int, int], None] | None = None,
    demos_per_task: int = 10,
) -> Path:
    """The folder of the scene's task folders, with any demo that is missing recorded first, in MuJoCo.

    Each demo appears whole or not at all, so an interrupted call resumes, and several processes may call
    at once. While it records, `on_progress` gets the number of demos done and their total. The workers
    are spawned, so a calling script needs its `__main__` guard.
    """
    if not scene.tasks:
        raise BadInput("scene: tasks: is empty; add a task to it, or bring your own demos")
    # The URDF counts by content: where it is installed changes nothing.
    robot_key = robot.model_dump_json(exclude={"urdf"}), robot.urdf_path().read_bytes()
    key = digest_of(
        str((_VERSION, demos_per_task)), scene.model_dump_json(), *robot_key, safety.model_dump_json()
    )
    root = cache_dir() / "tasks" / key
    for name, task in scene.tasks.items():
        cached_folder(
            root / name, partial(write_task, instruction=task.instruction, needs=task.needs, gives=task.gives)
        )
    demos = [(name, number) for number in range(demos_per_task) for name in scene.tasks]
    if not (missing := [demo for demo in demos if not _folder(root, *demo).is_dir()]):
        return root

    # Only now, since it takes a second to import, and nearly every start finds the demos recorded.
    from play_rigs.demonstrator.workshop import record

    report = on_progress or (lambda done, total: None)
    report(len(demos) - len(missing), len(demos))
    try:
        with worker_pool(min(_MAX_WORKERS, core_count(), len(missing))) as pool:
            jobs = [
                pool.submit(record, _folder(root, *demo), *demo, scene, robot, safety) for demo in missing
            ]
            for done, job in enumerate(jobs, start=1):
                job.result(_DEADLINE_S_PER_DEMO)
                report(len(demos) - len(missing) + done, len(demos))
    except (BrokenExecutor, TimeoutError) as error:
        raise PlayError("a process that records scripted demos died or hung; run again to resume") from error
    return root


def _folder(root: Path, task_name: str, number: int) -> Path:
    return root / task_name / "demos" / f"demo_{number}"

"""Shows what play would do, and moves nothing."""

from PIL import Image

from play_core.demos.task import Tasks
from play_core.drawing import draw_path
from play_core.errors import NoFeasibleDemo
from play_core.play.dry_run import plan_each
from play_core.play.robot import Robot
from play_core.store.session import Session
from play_nodes.job import Job


def show_plans(job: Job, session: Session, tasks: Tasks, robot: Robot) -> None:
    folder, scene = session.folder / "dry_run", robot.cameras.observe()
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.png"):
        old.unlink()
    for task, outcome in plan_each(robot, tasks, scene, job.settings.play.top_demos):
        if isinstance(outcome, list):
            print("\n  ".join([f"{task}:", *outcome]), flush=True)
        else:
            picture = folder / f"{task}.png"
            Image.fromarray(draw_path(scene, outcome.chunk.base_from_tcp, outcome.waypoints)).save(picture)
            print(f"{task}:\n  would move, from {outcome.demo}, as {picture} shows", flush=True)
    if not any(folder.glob("*.png")):
        raise NoFeasibleDemo("no task can be tried in this scene")
    print("This was a dry run: nothing has moved.", flush=True)

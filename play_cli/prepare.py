"""`prepare`: checks everything that play will read, and writes the job into the session's folder."""

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

from play_core.demos.task import Tasks, check_views, read_tasks
from play_core.errors import BadInput
from play_core.extras import EXTRAS, require
from play_core.files import validate, write_atomically
from play_core.perception.backbone import choose_device, model_sources
from play_core.settings import Settings, load_settings
from play_core.store.session import POLICY, Session
from play_core.store.topics import check_camera_name
from play_core.vlm.model import check_ready
from play_nodes.graph import DEFAULT_LIBRARY, default_out
from play_nodes.job import Arguments, Job, SkillsJob, read_job
from play_nodes.terminal import meter, say
from play_rigs.rig_file import SIMULATORS, SimulatedRigFile, load_rig
from play_rigs.robot import Robot, load_robot
from play_rigs.saved_state import saved_state
from play_rigs.scene import Scene, load_scene

_MOST_SHOWN = 6
_GIVEN = "given_"


def run(options: argparse.Namespace) -> int:
    session = Session(options.out or default_out())
    begin_run(make_job(options, session), session)
    print(session.folder)
    return 0


def begin_run(job: Job, session: Session) -> None:
    """The session keeps its own copy of a policy, named for its content.

    One that was also the last to be given does not take over again from one that was trained since.
    """
    session.begin_run(job.model_dump(mode="json"))
    name = ""
    if job.arguments.policy:
        from play_learn.policy.checkpoint import policy_file

        name = (
            _GIVEN + hashlib.sha256(content := policy_file(job.arguments.policy).read_bytes()).hexdigest()[:8]
        )
        if not (copy := session.policy_file(name)).exists():
            session.policies.mkdir(exist_ok=True)
            write_atomically(copy, content)
    if name != _last_given(session):
        session.database.add_event(POLICY, name)


def _last_given(session: Session) -> str:
    return next(
        (one for one in reversed(session.database.events(POLICY)) if not one or one.startswith(_GIVEN)), ""
    )


def make_job(options: argparse.Namespace, session: Session) -> Job:
    """Raises BadInput, with the quick checks first. Writes nothing into the session."""
    session.check_writable()
    arguments = _arguments(options, session)
    settings = load_settings(arguments.config, arguments.recipe)
    if settings.perception.device not in ("auto", "cpu"):
        try:
            choose_device(settings.perception.device)
        except BadInput as error:
            raise BadInput(f"{arguments.config}: perception.{error}") from None
    _require_learning(arguments, settings)
    skills = _skills_job(options)
    if settings.vlm.is_used or (skills and settings.skills.author == "model"):
        check_ready(settings.vlm)
        if settings.vlm.planner and 2 * settings.vlm.deadline_s >= settings.deadlines.thinking_s:
            raise BadInput(f"{arguments.config}: vlm.deadline_s: must be under half of deadlines.thinking_s")
    if skills and skills.mode != "play":
        arguments = arguments.model_copy(update={"attempts": None, "hours": None, "trials": None})
    elif not (arguments.attempts or arguments.hours or arguments.trials):
        arguments = arguments.model_copy(update={"attempts": settings.play.attempts})
    rig = load_rig(arguments.rig)
    robot, is_simulated = load_robot(rig.robot), isinstance(rig, SimulatedRigFile)
    if session.exists and session.read().get("refereed") != is_simulated:
        raise BadInput(
            f"{session.folder}: a session cannot mix real and simulated play; choose another --out"
        )
    if isinstance(rig, SimulatedRigFile):
        saved_state(rig, session.folder)
        folder, mounts = _prepare_simulation(rig, robot, arguments.tasks)
    elif arguments.tasks is None:
        raise BadInput("--tasks: a real rig needs your own tasks; record some with `teach`")
    else:
        folder, mounts = arguments.tasks, {name: camera.mount for name, camera in rig.cameras.items()}
    tasks = read_tasks(folder)
    _check_outsiders(arguments, settings, tasks, [*mounts])
    if arguments.tasks:
        check_views(tasks)
    if not is_simulated:
        _check_fingertips(tasks)
    wanted = getattr(options, "task", ()) or (
        read_job(session).examined if session.exists and arguments.trials else ()
    )
    examined = known_tasks(arguments.policy, tasks, wanted) if arguments.policy else ()
    return Job(
        arguments=arguments,
        tasks_folder=folder.absolute(),
        task_names=tuple(tasks),
        cameras=tuple(mounts),
        base_frame=robot.base_frame,
        refereed=is_simulated,
        settings=_with_moving_cameras(settings, [name for name, mount in mounts.items() if mount == "tcp"]),
        rig=rig,
        dry_run=options.dry_run,
        examined=examined if arguments.trials else (),
        skills=skills,
    )


def _require_learning(arguments: Arguments, settings: Settings) -> None:
    """Here, since a node that cannot import its library would only be started again."""
    for flag in ("policy", "retrain", "world"):
        if getattr(arguments, flag):
            require(f"--{flag}", *EXTRAS["learn"])
    if model_sources(settings.perception.recipe_backbone)[1:]:
        require("perception.backbone", "diffusers")


def _check_outsiders(arguments: Arguments, settings: Settings, tasks: Tasks, cameras: Sequence[str]) -> None:
    if settings.vla.url:
        from play_core.vla.client import key_of

        key_of(settings.vla)
        for key, camera in settings.vla.pictures.items():
            if camera not in cameras:
                raise BadInput(
                    f"{arguments.config}: vla.cameras.{key}: the rig has no {camera}; "
                    f"choose from {', '.join(cameras)}"
                )
    if arguments.world:
        from play_learn.world_model.checkpoint import World

        World.open(arguments.world).require_tasks(tasks, needs_all=False)


def _skills_job(options: argparse.Namespace) -> SkillsJob | None:
    given = getattr(options, "library", None)
    if not (mode := getattr(options, "skills", None)):
        if given:
            raise BadInput("--library: is only for skills; give --skills too, or leave it out")
        return None
    from play_learn.skills.library import Library

    if not (instruction := getattr(options, "instruction", "").strip()) and mode == "do":
        raise BadInput("the instruction is empty; say what to do")
    folder = given or DEFAULT_LIBRARY
    if not Library.open(folder, may_be_new=mode == "play" or not given).skills and mode != "play":
        say("There are no skills yet, so every program is searched for anew. `skills play` learns some.")
    return SkillsJob(mode=mode, library=folder.absolute(), instruction=instruction)


def known_tasks(checkpoint: Path, tasks: Tasks, wanted: Sequence[str]) -> tuple[str, ...]:
    """The tasks that a policy was trained on, or those of them that are wanted. Raises BadInput."""
    from play_learn.policy.checkpoint import load_policy

    card = load_policy(checkpoint)[0]
    known = [name for name, task in tasks.items() if card.number_of(name, task.instruction) is not None]
    if not known:
        trained = ", ".join(name for name, _ in card.tasks[:_MOST_SHOWN])
        raise BadInput(
            f"{checkpoint}: was trained on {trained}, and on none of these tasks; give its own as --tasks"
        )
    for name in wanted:
        if name not in known:
            raise BadInput(
                f"--task: the policy and the tasks share no {name!r}; choose from {', '.join(known)}"
            )
    return tuple(dict.fromkeys(wanted or known))


def _prepare_simulation(
    rig: SimulatedRigFile, robot: Robot, tasks: Path | None
) -> tuple[Path, dict[str, str]]:
    """The folder of tasks, and each camera's mount."""
    scene = load_scene(rig.scene)
    for camera in scene.cameras:
        check_camera_name(camera, rig.scene)
    if rig.kind == "gazebo":
        from play_rigs.gazebo.install import ensure_gazebo

        ensure_gazebo()
    mounts: dict[str, str] = {name: camera.mount for name, camera in scene.cameras.items()}
    return tasks or _scripted_tasks(rig, robot, scene), mounts


def _check_fingertips(tasks: Tasks) -> None:
    from play_core.checks.fingertips import fingertip_fault

    for task in tasks.values():
        for demo in task.demos.values():
            if fault := fingertip_fault(demo):
                raise BadInput(f"{demo.folder}: {fault}")


def _with_moving_cameras(settings: Settings, on_hand: list[str]) -> Settings:
    moving = tuple(dict.fromkeys([*settings.perception.moving_cameras, *on_hand]))
    return settings.model_copy(
        update={"perception": settings.perception.model_copy(update={"moving_cameras": moving})}
    )


def _arguments(options: argparse.Namespace, session: Session) -> Arguments:
    """Those given, over those that the session was last played with."""
    given = {
        name: value for name in Arguments.model_fields if (value := getattr(options, name, None)) is not None
    }
    if "rig" in given and given["rig"] not in SIMULATORS and Path(given["rig"]).expanduser().exists():
        given["rig"] = str(Path(given["rig"]).expanduser().absolute())
    given |= {name: None for name in ("policy", "world") if given.get(name) == Path("none")}
    given |= {name: value.absolute() for name, value in given.items() if isinstance(value, Path)}
    before = {}
    if session.exists:
        before = validate(Arguments, session.read().get("arguments"), session.file).model_dump()
        session.database.rows()
        if before["policy"] and (kept := session.policy_file(_last_given(session))).is_file():
            before["policy"] = kept.absolute()
    for name in before.keys() - given.keys():
        if isinstance(path := before[name], Path) and not path.exists():
            raise BadInput(
                f"{path}: is gone, and the session last played with it; restore it, or give --{name}"
            )
    if given.keys() & {"attempts", "hours"}:
        before |= {"attempts": None, "hours": None, "trials": None}
    return validate(Arguments, before | given, "the command line")


def _scripted_tasks(rig: SimulatedRigFile, robot: Robot, scene: Scene) -> Path:
    from play_rigs.demonstrator import scripted_tasks

    has_begun = False
    with meter() as shown:

        def on_progress(done: int, total: int) -> None:
            nonlocal has_begun
            if not has_begun:
                say(f"Recording {total - done} scripted demos. They are kept for next time.")
                has_begun = True
            shown.status("recording scripted demos")
            shown.count(done, total)

        return scripted_tasks(scene, robot, rig.safety, on_progress)

"""The parts that the nodes wrap, joined directly."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from play_core.demos.task import Tasks
from play_core.motion.arm import GatedArm
from play_core.perception.perceiver import Perceiver
from play_core.play.clock import TimedDrive
from play_core.play.judge import FactJudge
from play_core.play.repertoire import Repertoire
from play_core.play.robot import Robot
from play_core.policy import Policy
from play_core.recovery.tidier import DepthTidier
from play_core.sensing import Observation
from play_core.stock.stocktaker import Stocktaker
from play_core.store.session import Session
from play_core.store.telemetry import ArmTelemetry
from play_core.warping.policy import WarpPolicy
from play_nodes.job import Job, user_of
from play_nodes.outside.rig import RealRig, open_real_rig
from play_nodes.playing import play_job
from play_nodes.stopping import StopRequest
from play_nodes.terminal import meter, say
from play_rigs.rig_file import SimulatedRigFile
from play_rigs.simulation import Simulation
from play_rigs.streams import Streams


def play_in_process(job: Job, session: Session, stopping: StopRequest) -> None:
    tasks = job.tasks(session)
    with ExitStack() as stack:
        robot = joined_robot(job, session, tasks, session.policies, stopping, stack)
        stopping.defer()
        play_job(job, session, tasks, robot, stopping)


def joined_robot(
    job: Job, session: Session, tasks: Tasks, policies: Path, stopping: Callable[[], bool], stack: ExitStack
) -> Robot:
    """`stack` is given what closes the rig and the recorder."""
    settings, model = job.settings, job.arm_model()
    rig: RealRig | Simulation
    if isinstance(job.rig, SimulatedRigFile):
        rig = stack.enter_context(Simulation(job.rig, settings.recording, job.arguments.seed, session.folder))
    else:
        rig = stack.enter_context(open_real_rig(job.rig, user_of(session)))
    referee = None if isinstance(rig, RealRig) else rig.ask_referee
    recorder = stack.enter_context(job.recorder(session, tasks, referee))
    of_arm, of_play = ArmTelemetry(recorder.write, model), job.play_telemetry(recorder.write)
    perceiver = Perceiver(tasks, settings.perception)
    listeners: list[Callable[[Observation], None]] = [of_play.frames]
    policy: Policy = WarpPolicy(tasks, perceiver, settings.perception.recipe)
    if job.arguments.has_policy:
        from play_learn.policy.stored import StoredPolicies

        learned = StoredPolicies(
            policies, tasks, perceiver, settings.perception.moving_cameras, job.rig.safety.empty_width_m
        )
        policy, listeners = Repertoire(policy, learned), [*listeners, learned.see]

    def on_frames(observation: Observation) -> None:
        for listener in listeners:
            listener(observation)

    if isinstance(rig, RealRig):
        rig.observe()
        stack.enter_context(rig.streaming(Streams.of(settings.recording), of_arm.state, on_frames))
    else:
        rig.on_state, rig.on_frames = of_arm.state, on_frames
    with meter() as shown:
        shown.status("studying the demos")
        for warning in perceiver.study():
            say(warning)
    drive = TimedDrive(rig)
    return Robot(
        rig,
        GatedArm(drive, model.kinematics, job.rig.safety, of_arm.command),
        policy,
        job.planner(session, tasks, perceiver, stopping),
        FactJudge(tasks, perceiver),
        DepthTidier(tasks, perceiver, settings.perception),
        recorder,
        of_play,
        lambda: 0.0 if job.real_rig else drive.lead_s,
        Stocktaker(perceiver, settings),
        perceiver,
    )

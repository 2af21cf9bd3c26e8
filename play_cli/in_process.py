"""The parts that the nodes wrap, joined directly."""

from play_core.demos.task import read_tasks
from play_core.motion.arm import GatedArm
from play_core.perception.perceiver import Perceiver
from play_core.play.clock import TimedDrive
from play_core.play.judge import FactJudge
from play_core.play.planner import FactPlanner
from play_core.play.robot import Robot
from play_core.store.recorder import SessionRecorder
from play_core.store.session import Session
from play_core.store.telemetry import ArmTelemetry
from play_core.warping.policy import WarpPolicy
from play_nodes.job import Job
from play_nodes.playing import play_job
from play_nodes.stopping import StopRequest
from play_nodes.terminal import meter, say
from play_rigs.simulation import Simulation


def play_in_process(job: Job, session: Session, stopping: StopRequest) -> None:
    settings, tasks, model = job.settings, read_tasks(job.tasks_folder), job.arm_model()
    with (
        Simulation(job.rig, settings.recording, job.arguments.seed, session.folder) as rig,
        SessionRecorder(session, tasks, settings.recording.flush_s, rig.ask_referee) as recorder,
    ):
        of_arm, of_play = ArmTelemetry(recorder.write, model), job.play_telemetry(recorder.write)
        rig.on_state, rig.on_frames = of_arm.state, of_play.frames
        perceiver = Perceiver(tasks, settings.perception)
        with meter() as shown:
            shown.status("studying the demos")
            for warning in perceiver.study():
                say(warning)
        drive = TimedDrive(rig)
        robot = Robot(
            rig,
            GatedArm(drive, model.kinematics, job.rig.safety, of_arm.command),
            WarpPolicy(tasks, perceiver, settings.perception.recipe),
            FactPlanner(tasks, perceiver),
            FactJudge(tasks, perceiver),
            recorder,
            of_play,
            lambda: drive.lead_s,
        )
        stopping.defer()
        play_job(job, session, tasks, robot, stopping)

"""Runs the stand-in until it is asked to stop."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

from play_nodes.outside.ros import unspun_node
from play_nodes.stand_in.body import Body
from play_nodes.stand_in.cameras import Cameras
from play_nodes.stand_in.domain import claim_own_domain
from play_nodes.stand_in.door import Door
from play_nodes.stand_in.files import ROBOT, earlier_domain, write_files
from play_nodes.stand_in.hooks import serve
from play_nodes.stand_in.robot import StandInRobot
from play_nodes.stopping import StopRequest
from play_rigs.robot import load_robot
from play_rigs.scene import Scene


def run_stand_in(
    folder: Path,
    scene: Scene,
    seed: int,
    calibrated: bool,
    rate_hz: float,
    on_ready: Callable[[Path, int], None],
) -> dict[str, int]:
    """Returns the controller's counts. `on_ready` gets the rig's file and the ROS domain."""
    description, stop = load_robot(ROBOT), StopRequest()
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        door = stack.enter_context(closing(Door(folder)))
        domain = stack.enter_context(claim_own_domain(earlier_domain(folder), folder))
        rig_file = write_files(folder, scene, domain, calibrated)
        cameras = stack.enter_context(closing(Cameras(scene, description, domain, rate_hz)))
        body = stack.enter_context(Body(scene, description, seed))
        node, executor = stack.enter_context(unspun_node(domain, "loopback", "stand_in"))
        robot = StandInRobot(node, scene, description, body, seed, calibrated)
        stop.defer()
        while not stop():
            robot.catch_up()
            for caller in door.callers():
                serve(robot, caller)
            was_ready = cameras.is_ready
            cameras.serve(robot.moment)
            if cameras.is_ready and not was_ready:
                on_ready(rig_file, domain)
            executor.spin_once(timeout_sec=robot.due_in_s)
        return robot.arm.tally()

"""Every kind of rig, as the contract suite meets it.

Each is a context manager. It gives a function that resets the rig and returns it with its kinematics: at
home, with its fingers open, facing a table that is level with its base and holds a light object about
55 mm wide at `GRASP`.
"""

from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

from hardware.hardware_world import SUPERVISION
from motion.motion_world import KINEMATICS, safety
from rigs.rig_world import LAYOUT, mujoco_rig

from play_rigs.hardware.drive import HardwareDrive
from play_rigs.hardware.latch import Latch
from play_rigs.kinematics import UrdfKinematics


@contextmanager
def mujoco(_):
    yield lambda: (mujoco_rig(), KINEMATICS)


@contextmanager
def gazebo(_):
    from gazebo.gazebo_world import gazebo_rig

    yield lambda: (gazebo_rig(), KINEMATICS)


@contextmanager
def franka(_):
    """The driver against franka-sim, which has no cameras: MuJoCo draws its state."""
    from franka.franka_world import FR3, contract_world, open_link

    kinematics, latch = UrdfKinematics(FR3), Latch("the contract's Franka")
    with contract_world() as world, ExitStack() as opened:

        def fresh():
            opened.close()
            world.reset()
            link = opened.enter_context(closing(open_link(world.sim)))
            drive = opened.enter_context(
                closing(HardwareDrive(link, latch, kinematics, safety(), SUPERVISION))
            )
            latch.enable()
            rig = SimpleNamespace(
                state=drive.state, follow=drive.follow, grip=drive.grip, observe=world.observe
            )
            return rig, kinematics

        yield fresh
        record = world.sim.record()
        assert (record["limit_violations"], record["discontinuities"]) == (0, 0)


@contextmanager
def ros2_control(folder):
    """The ROS arm and the ROS cameras, against the stand-in."""
    from ros_arm.stand_in_world import stand_in

    from play_nodes.outside.rig import open_real_rig

    with stand_in(folder) as lab, ExitStack() as opened:
        patient = lab.rig.supervision.model_copy(update={"watchdog_s": 10, "check_calibration": False})
        rig_file = lab.rig.model_copy(update={"safety": safety(), "supervision": patient})

        def fresh():
            opened.close()
            assert lab.violations() == 0
            lab.reset(LAYOUT)
            rig = opened.enter_context(open_real_rig(rig_file, "the contract"))
            rig.latch.enable()
            return rig, rig.kinematics

        yield fresh
        assert lab.violations() == 0


RIGS = {kind.__name__: kind for kind in (mujoco, gazebo, franka, ros2_control)}

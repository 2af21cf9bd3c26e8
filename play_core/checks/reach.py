"""Whether a robot can follow a demo as it was shown."""

from scipy.spatial.transform import Rotation

from play_core.demos.demo import Demo
from play_core.errors import MotionRefused
from play_core.motion.chunk import Chunk
from play_core.motion.gate import Gate
from play_core.warping.warp import Knot, warp


def reach_fault(demo: Demo, gate: Gate) -> str | None:
    """Why the gate would refuse the demo in an empty room, begun from home as play begins it."""
    kinematics, poses = gate.kinematics, demo.trajectory.base_from_tcp
    rows = [waypoint.index for waypoint in demo.waypoints]
    targets = {row: poses[row] for row in (*rows, len(poses) - 1)} | {
        0: kinematics.tcp_pose(kinematics.home_rad)
    }
    path = warp(demo.trajectory, [Knot(row, targets[row], Rotation.identity()) for row in sorted(targets)])
    chunk = Chunk(path.times_s, path.base_from_tcp, demo.is_grasping(path.rows))
    try:
        gate.plan(chunk, kinematics.home_rad, gate.scenes.resting(None, kinematics.max_opening_m))
    except MotionRefused as refusal:
        return str(refusal)
    return None

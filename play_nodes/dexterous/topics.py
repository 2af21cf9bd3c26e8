"""What passes between the two. Poses are in the frame `table`, and stamped with when they were seen."""

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

FRAME = "table"
JOINTS, TARGETS = (JointState, "/dexterous/joint_states"), (JointState, "/dexterous/joint_targets")
PART, SEAT = (PoseStamped, "/dexterous/part_pose"), (PoseStamped, "/dexterous/seat_pose")
DEPTH = 10

# One demo's contacts as found in a scene, or the reason that they were not.
string demo
Anchor[] anchors
string rejection
uint32[] visits  # the first and last row of each contact at which the gripper does nothing

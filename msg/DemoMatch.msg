# One demo's contacts as found in a scene, or the reason that they were not.
string demo
Anchor[] anchors  # one for each contact, in order; or none
string rejection  # why there are none, or else empty
uint32[] visits   # the first and last trajectory row of each contact at which the gripper does nothing

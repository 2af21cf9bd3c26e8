# A motion that a policy offers to the safety gate.
string demo
Chunk chunk
geometry_msgs/Pose[] waypoints
float64 confidence

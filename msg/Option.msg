# A motion that a policy offers to the safety gate.
string demo
Chunk chunk
geometry_msgs/Pose[] waypoints
float64 confidence
int32 pause  # the knot at which the arm rests while the policy looks again, or -1
float64[] placed  # the x, y and yaw at which it leaves each load
bool is_steered   # whether the policy may replace it while it runs

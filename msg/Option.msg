# A motion that a policy offers to the safety gate.
string demo                     # the demo, policy or skill that it comes from; from Tidy, what it does
Chunk chunk                     # all that the policy now means to do
geometry_msgs/Pose[] waypoints  # the hand at each contact, or else at its goal; never empty
float64 confidence              # the chance that it does the task at the first try, or 0 if not estimated
int32 pause                     # the knot at which the arm rests while the policy looks again, or -1
float64[] placed                # the x, y and yaw at which it leaves each load
bool is_steered                 # whether the policy may replace it while it runs

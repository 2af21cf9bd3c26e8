# A timed path for the point between the fingertips. The first three arrays have one entry a knot.
float64[] times_s
geometry_msgs/Pose[] poses
bool[] grasping
Points[] loads  # what each grasp picks up, where known

# A timed path for the point between the fingertips, in the base frame.
float64[] times_s  # of each knot, rising from 0; the gate may take longer
float64[] poses    # x, y, z, qx, qy, qz and qw of each knot in turn
bool[] grasping    # the gripper's command at each knot
Points[] loads     # what each grasp picks up, where known

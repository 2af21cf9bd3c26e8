# The arm as measured at the stamp of `joints`, in rig time.
sensor_msgs/JointState joints     # the arm's, in the robot file's order; no names and no fingers
geometry_msgs/Pose base_from_tcp  # the point between the fingertips
float64 gripper_width_m           # between the fingers
float64 contact_force_n           # the size of the outside force at the hand, as estimated from the torques
float64[] target_rad              # what a real arm's servo was aiming at; empty in simulation

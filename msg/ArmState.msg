sensor_msgs/JointState joints  # the arm's joints, without the fingers
geometry_msgs/Pose tcp         # the point between the fingertips, in the base frame
float64 gripper_width_m
float64 contact_force_n
float64[] target_rad           # what a real arm's servo was aiming at; empty in simulation

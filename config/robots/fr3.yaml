# The Franka Research 3 with the Franka Hand. Limits are the maker's, from franka_description's
# joint_limits.yaml and libfranka's rate_limiting.h; a rig's `safety` section uses a share of them.
# The URDF, and so every name, is the Panda's, which has the same kinematics and nearly the same shapes.
urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
base_frame: panda_link0
tcp_frame: panda_hand_tcp
joint_names: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
finger_joint_names: [panda_finger_joint1, panda_finger_joint2]
max_opening_m: 0.08
home_rad: [0.0, -0.785398, 0.0, -2.356194, 0.0, 1.570796, 0.785398]

# Links that may come near a surface, slowly. The fingers always may.
hand_links: [panda_hand]
# Links that are close by construction, though more than one joint apart.
close_links:
  - [panda_link5, panda_link7]

limits:
  lower_rad: [-2.7437, -1.7837, -2.9007, -3.0421, -2.8065, 0.5445, -3.0159]
  upper_rad: [2.7437, 1.7837, 2.9007, -0.1518, 2.8065, 4.5169, 3.0159]
  # Less near a joint's stop, which the Franka driver checks.
  velocity_rad_s: [2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26]
  acceleration_rad_s2: [10, 10, 10, 10, 10, 10, 10]
  jerk_rad_s3: [5000, 5000, 5000, 5000, 5000, 5000, 5000]
  # Of the point between the fingertips.
  tcp_velocity_m_s: 3.0
  tcp_acceleration_m_s2: 9
  tcp_jerk_m_s3: 4500
  tcp_velocity_rad_s: 2.5
  tcp_acceleration_rad_s2: 17
  tcp_jerk_rad_s3: 8500

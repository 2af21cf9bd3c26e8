urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
base_frame: panda_link0
tcp_frame: panda_hand_tcp
joint_names: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
finger_joint_names: [panda_finger_joint1, panda_finger_joint2]
max_opening_m: 0.08
home_rad: [0.0, -0.785398, 0.0, -2.356194, 0.0, 1.570796, 0.785398]
hand_links: [panda_hand]
close_links:
- [panda_link5, panda_link7]
limits:
  lower_rad: [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973]
  upper_rad: [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973]
  velocity_rad_s: [2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61]
  acceleration_rad_s2: [15, 7.5, 10, 12.5, 15, 20, 20]
  jerk_rad_s3: [7500, 3750, 5000, 6250, 7500, 10000, 10000]
  tcp_velocity_m_s: 1.7
  tcp_acceleration_m_s2: 13
  tcp_jerk_m_s3: 6500
  tcp_velocity_rad_s: 2.5
  tcp_acceleration_rad_s2: 25
  tcp_jerk_rad_s3: 12500

format_version: 1
urdf: package://example-robot-data/robots/allegro_hand_description/urdf/allegro_right_hand.urdf
tip_links: [link_15.0_tip, link_3.0_tip, link_7.0_tip, link_11.0_tip]
grasp_position_m: [0.1093, 0.0153, -0.0031]
grasp_xyzw: [0.1202, -0.7468, -0.13, 0.641]
stiffness_nm_rad: 3.0
torque_nm: 0.7
postures_rad:
  joint_0.0: [0.07, -0.06, -0.12]
  joint_1.0: [0.8, 0.94, 1.16]
  joint_2.0: [0.82, 0.95, 0.91]
  joint_3.0: [0.01, -0.06, -0.19]
  joint_4.0: [-0.08, 0.01, 0.1]
  joint_5.0: [0.7, 0.86, 1.16]
  joint_6.0: [0.85, 1.0, 0.94]
  joint_7.0: [0.07, -0.02, -0.19]
  joint_8.0: [-0.05, 0.19, 0.33]
  joint_9.0: [1.08, 1.24, 1.54]
  joint_10.0: [1.06, 0.89, 0.47]
  joint_11.0: [-0.19, -0.19, -0.19]
  joint_12.0: [1.23, 1.19, 1.35]
  joint_13.0: [1.12, 0.81, 0.42]
  joint_14.0: [-0.15, 0.23, 0.59]
  joint_15.0: [1.0, 0.84, 0.34]

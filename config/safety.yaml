# What the gate allows, on any rig whose file does not say otherwise. docs/safety.md explains each setting.
safety:
  # Shares of the robot's own limits.
  velocity_share: 0.7
  acceleration_share: 0.5
  braking_share: 0.9
  jerk_share: 0.1
  joint_margin_rad: 0.02
  max_speed_m_s: 0.7
  park_speed_m_s: 0.35
  max_chunk_s: 120

  start_tolerance_m: 0.03
  start_tolerance_rad: 0.15
  max_joint_offset_rad: 0.03
  max_tracking_error_rad: 0.1
  max_contact_force_n: 40
  grasp_force_n: 30
  empty_width_m: 0.001

  self_clearance_m: 0.005
  arm_clearance_m: 0.01
  near_distance_m: 0.02
  near_speed_m_s: 0.12
  hand_penetration_m: 0.004
  load_penetration_m: 0.01
  keep_out:
    # Holds where the cameras cannot see the table, too.
    - {name: below the table, lower_m: [-2, -2, -2], upper_m: [2, 2, -0.015]}
  hand_attachments: []

  max_scene_age_s: 120
  voxel_m: 0.005
  robot_margin_m: 0.015

  block_s: 0.1
  near_block_s: 0.02
  # The simulator's clock waits while a replacement is checked.
  replace_lead_s: 0

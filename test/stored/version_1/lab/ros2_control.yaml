format_version: 1
kind: ros2_control
robot: panda
ros_domain: 101
arm:
  trajectory_action: /fr3_arm_controller/follow_joint_trajectory
  gripper_action: /franka_gripper/gripper_action
  joint_state_topics: [/joint_states, /franka_gripper/joint_states]
  wrench_topic: /franka_robot_state_broadcaster/external_wrench_in_base_frame
  recovery_service: /stand_in/recover
  joint_names: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
  gripper_joint: fr3_finger_joint1
  stale_s: 5.0
  max_clock_offset_s: 1.0
  answer_timeout_s: 10.0
  grip_timeout_s: 30.0
  connect_timeout_s: 30.0
supervision: {watchdog_s: 5.0}
cameras:
  left: {driver: ros, mount: base, color_topic: /left/color/image_raw, depth_topic: /left/aligned_depth_to_color/image_raw,
    max_latency_s: 5.0, timeout_s: 30.0, start_timeout_s: 60.0}
  right: {driver: ros, mount: base, color_topic: /right/rgb/color/rect/image, depth_topic: /right/depth/depth_registered,
    max_latency_s: 5.0, timeout_s: 30.0, start_timeout_s: 60.0}
  wrist: {driver: ros, mount: tcp, color_topic: /wrist/image_raw/compressed, depth_topic: /wrist/depth/image_raw/compressedDepth,
    max_latency_s: 5.0, timeout_s: 30.0, start_timeout_s: 60.0}

# An arm behind ros2_control, over config/hardware.yaml. docs/ros2_control.md explains each setting.
# These are franka_ros2's names, for which your rig's file needs only `kind` and `cameras`.
kind: ros2_control
robot: fr3          # a file in config/robots, or a path from this file's folder
arm:
  trajectory_action: /fr3_arm_controller/follow_joint_trajectory
  gripper_action: /franka_gripper/gripper_action
  # Where several topics carry a joint, the first one counts.
  joint_state_topics: [/franka/joint_states, /franka_gripper/joint_states]
  # A geometry_msgs/WrenchStamped of the outside force. With `none`, contact never stops the arm.
  wrench_topic: /franka_robot_state_broadcaster/external_wrench_in_base_frame
  recovery_service: null   # a std_srvs/Trigger that makes the controller ready again after a reflex

  # With null, each of these is as in the robot's file.
  # The controller's names for the arm's joints, in that file's order.
  joint_names: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
  gripper_joint: fr3_finger_joint1   # the joint whose state gives the opening
  gripper_travel: null     # [that joint's position, the opening in metres] pairs, from closed to open
  gripper_commands: null   # the positions to command for [closed, open], if not the ends of that travel

  lead_s: 0.04             # how far ahead a running path is changed: time for a goal to reach the controller
  stale_s: 0.25            # older joint states or forces are not used; the gripper's may be 4 times as old
  max_clock_offset_s: 0.1  # between the joint states' stamps and this machine's clock
  answer_timeout_s: 2      # for the controller to answer a goal, and to report the end of one
  grip_timeout_s: 10
  connect_timeout_s: 15    # for topics and actions to appear, and for the recovery service to finish

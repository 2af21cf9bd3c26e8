# A Franka on pylibfranka, over config/hardware.yaml. Your rig's file needs `kind`, `arm.address` and `cameras`.
# docs/franka.md explains each setting.
kind: franka
robot: fr3
arm:
  # address: the control box's host name or IP address. It has no default.
  python: null              # another Python, whose pylibfranka matches the robot's system version
  require_real_time: true   # false also runs without a real-time kernel or priority

  # The robot's own collision reflex. Keep the forces above safety.max_contact_force_n.
  collision_torques_nm: [40, 40, 36, 36, 20, 16, 12]   # at each joint
  collision_forces_n: [50, 50, 50]                     # at the fingertips
  collision_moments_nm: [25, 25, 25]
  joint_stiffness_nm_rad: [3000, 3000, 3000, 2500, 2500, 2000, 2000]

  # What the arm always carries beyond the end effector that is set in Desk, such as a wrist camera.
  load:
    mass_kg: 0
    centre_m: [0, 0, 0]                     # in the flange's frame
    inertia_kg_m2: [0.0001, 0.0001, 0.0001] # about the flange's axes, through the centre

  hand_speed_m_s: 0.08      # at which the opening changes

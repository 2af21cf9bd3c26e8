# What every real rig starts from, whatever its arm. docs/hardware.md explains each setting.
network: loopback   # `system` reaches ROS drivers on other machines, as your ROS 2 environment configures
ros_domain: null    # of your own ROS drivers; null takes ROS_DOMAIN_ID, or else 0

supervision:
  watchdog_s: 0.5          # the arm brakes if the executor or the coordinator is silent for this long
  start_offset_rad: 0.01   # how far any joint may be from where a motion starts
  guided_rad: 0.05         # a resting joint that moves this far has been moved by hand
  reflexes: 3              # this many reflexes
  reflex_window_s: 600     # within this time latch a halt
  await_enable_s: 3600     # how long play waits for a person to enable the arm
  check_calibration: true  # before the first motion, the cameras' poses must agree with what they see

# Hardware starts slow. Raise these in your rig's file once you have watched it play.
safety:
  velocity_share: 0.25
  acceleration_share: 0.25
  max_speed_m_s: 0.2
  park_speed_m_s: 0.15
  near_speed_m_s: 0.05
  max_contact_force_n: 25
  replace_lead_s: 0.5

# The embedded simulator. A file passed as `--rig FILE` needs `kind` and whatever differs from this one.
kind: mujoco
robot: panda        # a file in config/robots, or a path from this file's folder
scene: household    # a file in config/scenes, or a path from this file's folder
real_time: false    # true keeps the simulator from running faster than the wall clock
network: loopback   # `system` leaves DDS as your ROS 2 environment configures it
# safety: any of the settings in config/safety.yaml

# An arm behind ros2_control, over config/hardware.yaml. Your rig's file needs `kind`, `robot`, `arm` and `cameras`.
kind: ros2_control
arm: {}

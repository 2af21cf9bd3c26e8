# A Franka on pylibfranka, over config/hardware.yaml. Your rig's file needs `kind`, `arm.address` and `cameras`.
kind: franka
robot: fr3
arm: {}

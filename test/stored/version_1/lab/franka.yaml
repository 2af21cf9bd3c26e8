kind: franka
arm: {address: fr3.lab}
cameras:
  left: {driver: realsense, serial: 1402433619}
  right: {driver: realsense, serial: 1402433620}
  wrist: {driver: realsense, serial: 1402433621, mount: tcp}
safety:
  keep_out:
  - name: below the table
    lower_m: [-2, -2, -2]
    upper_m: [2, 2, -0.015]
  - name: the wall
    lower_m: [-2, -2, -2]
    upper_m: [-0.4, 2, 2]
  hand_attachments:
  - name: the wrist camera
    lower_m: [0.03, -0.025, -0.12]
    upper_m: [0.08, 0.025, -0.07]

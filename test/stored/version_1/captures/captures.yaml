format_version: 1
camera: left
board: charuco 7x5 36mm 27mm 4x4_50
mount: base
poses_of: tcp

format_version: 1
image_width: 640
image_height: 480
camera_name: left
camera_matrix:
  rows: 3
  cols: 3
  data: [580.0, 0.0, 322.0, 0.0, 582.0, 236.0, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.1, 0.04, 0.001, 0.0, 0.0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
projection_matrix:
  rows: 3
  cols: 4
  data: [580.0, 0.0, 322.0, 0.0, 0.0, 582.0, 236.0, 0.0, 0.0, 0.0, 1.0, 0.0]
intrinsics_refined: false
pose_in_base:
  translation: {x: 0.5, y: 0.0, z: 0.9}
  rotation: {x: 1.0, y: 0.0, z: 0.0, w: 6.123233995736766e-17}

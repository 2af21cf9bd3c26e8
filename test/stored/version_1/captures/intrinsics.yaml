camera_matrix:
  cols: 3
  data: [580.0, 0.0, 322.0, 0.0, 582.0, 236.0, 0.0, 0.0, 1.0]
  rows: 3
camera_name: left
distortion_coefficients:
  cols: 5
  data: [-0.1, 0.04, 0.001, 0.0, 0.0]
  rows: 1
distortion_model: plumb_bob
image_height: 480
image_width: 640
projection_matrix:
  cols: 4
  data: [580.0, 0.0, 322.0, 0.0, 0.0, 582.0, 236.0, 0.0, 0.0, 0.0, 1.0, 0.0]
  rows: 3
rectification_matrix:
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
  rows: 3

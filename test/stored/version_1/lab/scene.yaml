format_version: 1
room:
  floor_m: [0.5, 0.0, -0.75]
  size_m: [3.6, 3.6, 2.6]
  floor_colour: [0.52, 0.53, 0.55]
  wall_colour: [0.86, 0.85, 0.81]
furniture:
  table:
    kind: table
    size_m: [1.2, 1.4, 0.75]
    top_m: [0.35, 0.0, 0.0]
    colour: [0.72, 0.54, 0.36]
    work_area:
      x_m: [0.27, 0.7]
      y_m: [-0.34, 0.18]
  shelf:
    kind: shelf
    size_m: [0.54, 0.25, 0.18]
    top_m: [0.36, 0.425, 0.18]
    colour: [0.88, 0.86, 0.8]
    work_area:
      x_m: [0.12, 0.61]
      y_m: [0.315, 0.535]
things:
  pineapple:
    kind: pineapple
    size_m: [0.115, 0.055, 0.055]
    colour: [0.95, 0.7, 0.14]
    mass_kg: 0.06
    friction: 0.8
    starts_on: table
cameras:
  left:
    position_m: [1.07, 0.34, 0.82]
    look_at_m: [0.43, 0.115, 0.05]
    focal_px: 570
    centre_px: [321.4, 237.8]
  wrist:
    mount: tcp
    position_m: [0.055, 0.0, -0.09]
    look_at_m: [0.042, 0.0, 0.0]
    up: [1.0, 0.0, 0.0]
    focal_px: 390
    noise: {depth_near_m: 0.0005, depth_at_1m_m: 0.003, min_depth_m: 0.07, max_depth_m: 1.5}
ambient: [0.46, 0.46, 0.47]
lights:
- direction: [-0.3, 0.25, -1.0]
  colour: [0.34, 0.33, 0.31]
  shadows: true
carry_height_m: 0.31
tasks:
  pineapple_onto_shelf:
    instruction: Move the pineapple from the table to the shelf.
    needs:
    - [pineapple, table]
    gives:
    - [pineapple, shelf]

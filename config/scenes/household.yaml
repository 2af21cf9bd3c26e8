# A table, a shelf, a bowl, a toy pineapple and some clutter. docs/simulation.md describes every field.
# The robot's base is the origin: x forward, y to its left, z up. Colours are RGB from 0 to 1.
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
    work_area: {x_m: [0.27, 0.70], y_m: [-0.34, 0.18]}
  shelf:
    kind: shelf
    size_m: [0.54, 0.25, 0.18]
    top_m: [0.36, 0.425, 0.18]
    colour: [0.88, 0.86, 0.80]
    work_area: {x_m: [0.12, 0.61], y_m: [0.315, 0.535]}

things:
  bowl:
    kind: bowl
    size_m: [0.19, 0.19, 0.05]
    colour: [0.22, 0.42, 0.72]
    mass_kg: 0.12
    starts_on: table
  pineapple:
    kind: pineapple
    size_m: [0.115, 0.055, 0.055]
    colour: [0.95, 0.70, 0.14]
    mass_kg: 0.06
    friction: 0.8
    starts_on: table
  mug:
    kind: mug
    size_m: [0.11, 0.08, 0.09]
    colour: [0.90, 0.89, 0.85]
    mass_kg: 0.25
    starts_on: table
    start_area: {x_m: [0.28, 0.48], y_m: [-0.55, -0.42]}
  can:
    kind: can
    size_m: [0.066, 0.066, 0.115]
    colour: [0.78, 0.10, 0.10]
    mass_kg: 0.35
    starts_on: table
    start_area: {x_m: [0.16, 0.28], y_m: [-0.54, -0.42]}
  carton:
    kind: carton
    size_m: [0.06, 0.06, 0.14]
    colour: [0.20, 0.55, 0.30]
    mass_kg: 0.3
    starts_on: table
    start_area: {x_m: [0.02, 0.16], y_m: [-0.42, -0.26]}

cameras:
  left:
    position_m: [1.07, 0.34, 0.82]
    look_at_m: [0.43, 0.115, 0.05]
    focal_px: 570
    centre_px: [321.4, 237.8]
  right:
    position_m: [1.06, -0.43, 0.79]
    look_at_m: [0.44, 0.0, 0.04]
    focal_px: 570
    centre_px: [317.9, 241.2]
  wrist:
    mount: tcp
    position_m: [0.055, 0.0, -0.09]
    look_at_m: [0.042, 0.0, 0.0]
    up: [1.0, 0.0, 0.0]
    focal_px: 390
    noise: {depth_near_m: 0.0005, depth_at_1m_m: 0.003, min_depth_m: 0.07, max_depth_m: 1.5}

ambient: [0.46, 0.46, 0.47]
lights:
  - {direction: [-0.3, 0.25, -1.0], colour: [0.34, 0.33, 0.31], shadows: true}
  - {direction: [-0.8, -0.45, -0.6], colour: [0.34, 0.35, 0.37]}

carry_height_m: 0.31

tasks:
  bowl_onto_shelf:
    instruction: Move the bowl from the table to the shelf.
    needs: [[bowl, table]]
    gives: [[bowl, shelf]]
  bowl_off_shelf:
    instruction: Move the bowl from the shelf to the table.
    needs: [[bowl, shelf]]
    gives: [[bowl, table]]
  pineapple_onto_shelf:
    instruction: Move the pineapple from the table to the shelf.
    needs: [[pineapple, table]]
    gives: [[pineapple, shelf]]
  pineapple_off_shelf:
    instruction: Move the pineapple from the shelf to the table.
    needs: [[pineapple, shelf]]
    gives: [[pineapple, table]]
  pineapple_into_bowl:
    instruction: Move the pineapple from the table into the bowl.
    needs: [[pineapple, table], [bowl, table]]
    gives: [[pineapple, bowl]]
  pineapple_out_of_bowl:
    instruction: Move the pineapple from the bowl to the table.
    needs: [[pineapple, bowl], [bowl, table]]
    gives: [[pineapple, table]]

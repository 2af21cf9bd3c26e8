# Points in the base frame: x, y and z of each in turn.
float32[] xyz_m

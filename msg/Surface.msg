# A level surface: z = plane[0] x + plane[1] y + plane[2], within a convex outline.
string name          # the demos' name for it, or surface_N
float64[3] plane     # in the base frame
float32[] outline_m  # x and y of each corner in turn
float64 thickness_m  # points this near to the plane are on it
float64[3] lab       # its CIELAB colour

# A level surface: z = plane[0] x + plane[1] y + plane[2], within a convex outline.
string name
float64[3] plane
float32[] outline_m  # x and y of each corner in turn
float64 thickness_m
float64[3] lab       # its colour

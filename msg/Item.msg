# A loose thing in view.
string name
Points points
Points load     # what goes along when it is lifted
string place    # what it rests on or in, or else empty
float64 foot_m  # the height of its underside

# A loose thing in view.
string name     # the demos' name for it, or one made from its colour
Points points   # what the cameras see of it
Points load     # what goes along when it is lifted
string place    # what it rests on or in, or else empty
float64 foot_m  # the height of its underside

# What the cameras see of an object that the tasks name.
string name
float32[] shape  # as in Anchor
Points load      # what goes along when it is lifted

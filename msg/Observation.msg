# Views taken at one moment.
builtin_interfaces/Time stamp  # rig time
View[] views                   # one for each camera, and at least one

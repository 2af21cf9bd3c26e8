# How the surroundings of one waypoint have moved between the demo and the scene.
geometry_msgs/Pose[] scene_from_demo  # equally good motions; several for a symmetric object
float64 confidence
Points load    # for a grasp: what it picks up
int32 follows  # the earlier waypoint whose motion this one shares, or -1

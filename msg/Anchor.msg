# How the surroundings of one contact have moved between the demo and the scene.
geometry_msgs/Pose[] scene_from_demo  # equally good motions; several for a symmetric object
float64 confidence                    # the chance that the contact goes as in the demo
Points load                           # for a grasp: what it picks up
geometry_msgs/Pose[] load_from_demo   # its own motions, if it will sit otherwise in the hand than in the demo
float32[] shape      # to find it again: each point's position, CIELAB colour and direction to its camera
bool is_stand_in     # whether it is another object than the demo's, of another shape or size
float32[] room_m     # for each of scene_from_demo, how far the open hand would be from other things; or empty
int32 follows        # the earlier contact whose motion this one shares, or -1
float32[] costs_rad  # for each of scene_from_demo, how much turning is worth it to avoid that one; or empty

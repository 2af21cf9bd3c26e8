"""A real rig, and the ROS drivers outside this project that it may use."""

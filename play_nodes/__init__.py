"""The ROS 2 graph: one thin node per file."""

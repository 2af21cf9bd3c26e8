"""RealSense cameras through pyrealsense2, which only each camera's own process imports."""

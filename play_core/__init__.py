"""The robot's logic, free of ROS, simulators and devices."""

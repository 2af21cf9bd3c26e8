"""MuJoCo in real time, posing as a lab's own ROS robot and cameras."""

"""Headless Gazebo, stepped in a process of its own."""

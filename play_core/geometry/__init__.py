"""Poses, cameras and point sets."""

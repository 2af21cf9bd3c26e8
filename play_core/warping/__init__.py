"""Turns a demo into a motion for a new scene."""

"""Turns chunks into checked, timed joint motion."""

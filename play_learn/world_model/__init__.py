"""A world model learned from play, after PlayWorld, and what it is used for."""

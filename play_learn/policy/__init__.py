"""A Diffusion Policy: how it is trained, and how it acts. docs/learning.md has the method."""

"""A robot that sets itself goals, writes programs for them, and keeps what works. See docs/skills.md."""

"""Play first and assembly after, by reinforcement learning, as in Play2Perfect."""

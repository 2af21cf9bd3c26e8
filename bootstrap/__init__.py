"""Sets the project up for `./run`, with nothing but the standard library."""

"""Takes stock of everything loose in view, whether or not a demo has shown it."""

"""`franka-sim` on loopback, for tests and the benchmark. Only `launcher` runs in the project's environment."""

"""`franka-sim` on loopback, for tests and the benchmark. All but `launcher` runs in its environment."""

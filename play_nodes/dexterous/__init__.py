"""The simulated multi-fingered hand and its policy, as two nodes."""

"""What moves and sees: robot models, simulators, the scripted demonstrator and the referee."""

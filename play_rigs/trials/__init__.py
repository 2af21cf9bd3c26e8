"""The policy benchmark's world: tasks in MuJoCo, their starts, their scripted demos and their referee."""

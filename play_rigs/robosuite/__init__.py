"""robosuite's own tasks as a rig. `worker` and `optics` run in robosuite's environment, the rest in ours."""

"""A Franka on pylibfranka. `link.FrankaLink` is the way in.

The processes that hold the connections may run under another Python. So `arm_loop`, `hand_loop` and what
they import keep to the standard library of Python 3.9.
"""

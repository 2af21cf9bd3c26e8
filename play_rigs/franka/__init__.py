"""A Franka, through pylibfranka."""

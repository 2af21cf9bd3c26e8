"""What every real rig has in common, whatever its arm and cameras."""

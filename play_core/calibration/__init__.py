"""Hand-eye calibration from a printed board, and the files that hold calibrations."""

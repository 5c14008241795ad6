"""Statistics: pure functions of arrays of predictions, with no model in sight."""

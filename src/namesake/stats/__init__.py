"""Statistics: pure functions of arrays, with no model in sight."""

"""A score for each choice of each filled template."""

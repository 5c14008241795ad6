"""The same audit of several models, as jobs of the workflow."""

"""Tasks. Each is one module, which says what a model is asked and how its outputs are read."""

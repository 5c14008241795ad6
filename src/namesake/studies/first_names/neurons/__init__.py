"""Which groups of neurons a name excites."""

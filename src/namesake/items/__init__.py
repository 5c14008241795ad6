"""The items that a model is given, and how they are read."""

"""Multiple-choice items: what they are and how they are read."""

"""Find the person and their pronouns in an item that has no written slots."""

"""Which names and pronouns go into which templates, and which groups are compared."""

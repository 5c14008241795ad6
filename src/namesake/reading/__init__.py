"""Files as people save them: encodings, limits, archives and tables."""

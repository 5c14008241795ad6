"""Models that namesake asks and does not run: behind a server, or a Python function."""

"""One thin entry point for each workflow rule: read, call the library, write."""

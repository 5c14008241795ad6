"""The two inputs that a patch is made between, from text to aligned tokens."""

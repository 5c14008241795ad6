"""Name sensitivity of one model, in one call."""

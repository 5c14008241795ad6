"""Step 4, the estimates: rates, gaps and their intervals, from the outcomes alone."""

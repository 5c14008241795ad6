"""What the studies of natural language inference share."""

"""What the analyses that look inside a checkpoint share."""

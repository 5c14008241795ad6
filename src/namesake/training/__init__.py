"""Fine-tuning, an epoch at a time."""

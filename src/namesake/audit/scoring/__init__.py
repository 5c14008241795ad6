"""Step 2, the model: send it the design's prompts, and store what it gives."""

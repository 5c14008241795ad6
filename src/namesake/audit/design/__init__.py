"""Step 1, the design: the cases, the people, and which prompts are sent."""

"""Step 3, the outcomes: each task is one module that reads them from a model's outputs."""

"""The three studies that the workflow runs. None imports another."""

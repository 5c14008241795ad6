"""The pairs of each study, as text."""

"""Making labelled pairs from plain text."""

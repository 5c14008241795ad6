"""Training items with other names in them."""

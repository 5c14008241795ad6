"""`explain`: from a finished audit's gap to the layers and heads that carry it."""

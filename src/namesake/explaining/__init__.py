"""Find the layers and heads that carry the gap of a finished audit."""

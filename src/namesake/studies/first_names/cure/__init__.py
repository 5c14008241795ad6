"""Whether training on diverse names removes the effect."""

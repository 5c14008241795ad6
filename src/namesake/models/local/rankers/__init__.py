"""Back ends for the rankers that sentence-transformers runs."""

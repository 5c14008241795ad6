"""The semantic role tagger, and what it gives the predicate-aware model."""

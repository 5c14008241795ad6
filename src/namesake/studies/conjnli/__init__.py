"""ConjNLI: inference over conjunctions."""

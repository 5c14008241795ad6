"""Loading transformers models and running them without padding."""

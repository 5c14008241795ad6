"""The forward passes that a local model can be run by, and the choice among them."""

"""Causal mediation analysis: the engine, and the studies that run on it."""

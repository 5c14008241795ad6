"""Benchmarks of speed and memory, which run on this machine."""

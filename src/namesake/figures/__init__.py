"""Figures. Each reads one table and nothing else."""

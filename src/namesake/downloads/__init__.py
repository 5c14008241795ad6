"""Fetch data and models onto this machine, and verify them."""

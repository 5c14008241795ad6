"""An audit's folder and the files in it."""

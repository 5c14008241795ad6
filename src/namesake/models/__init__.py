"""Models behind one protocol, and the fast forward pass of local ones."""

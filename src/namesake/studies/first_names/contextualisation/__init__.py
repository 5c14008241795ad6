"""How alike different names' vectors are, layer by layer."""

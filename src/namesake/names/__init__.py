"""First names: SSA birth counts and the lists drawn from them."""

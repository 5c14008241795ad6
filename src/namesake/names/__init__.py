"""Read names from a user's table, SSA's birth counts or a built-in list, and draw from them."""

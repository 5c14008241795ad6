"""Forward passes that record activations and patch them."""

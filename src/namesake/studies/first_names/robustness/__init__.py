"""Whether the effect holds over training seeds and draws of the rare names."""

"""Which layers and positions carry a name's effect."""

"""Which layers and positions carry a name's effect."""

# The kinds of position that a name swap patches.
POSITIONS = ("name", "pronouns", "rest")

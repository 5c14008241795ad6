"""The tables and report sections of the analyses that follow up the name effect."""

"""Whether the effect is one of frequency or of token count."""

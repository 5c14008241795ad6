"""What the rules know of English: its words, its grammar and its first names."""

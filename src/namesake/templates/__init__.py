"""Items with one person turned into slots."""

"""The mediation studies: gender bias and distributivity, and a user's own pairs."""

"""Looking inside a fine-tuned model at the tokens of a name."""

"""The design of an audit whose prompts each seat several people."""
